"""Threads whose jump has become a flag must skip all that they skipped, in every build."""

from kernel_cases import Case, each_trap, needs_host_compiler, review, rewritten
from random_builds import outputs_in_builds


@needs_host_compiler
@each_trap("arms_behind_jumps.cu")
def test_an_arm_behind_a_jump_is_skipped_too(source, tmp_path):
    reference = source.replace("__syncthreads();", "") + "\n"
    case = Case("arms", source, {"grid": "1", "block": "64", "n": "20"}, reference)
    rewrite = rewritten(source + "\n")
    assert not review(rewrite).findings
    expected, found = outputs_in_builds(case, rewrite, tmp_path)
    assert found == expected, rewrite
