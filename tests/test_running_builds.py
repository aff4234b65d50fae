"""A rewrite is run in each of several builds."""

import pytest
from kernel_cases import Case, each_trap, needs_host_compiler, review, rewritten
from random_builds import case_with_arms, outputs_in_builds
from random_programs import FAMILIES

from resync import api
from resync.engine import workers

pytestmark = needs_host_compiler


def assert_same_in_every_build(case, rewrite, folder):
    assert not review(rewrite).findings
    expected, found = outputs_in_builds(case, rewrite, folder)
    assert all(map(any, expected))
    assert found == expected, rewrite


@pytest.mark.parametrize("family", FAMILIES)
def test_a_random_program_keeps_its_meaning(family, few_random_seeds, tmp_path):
    case = case_with_arms(family, few_random_seeds)
    rewrite = rewritten(case.source)
    if left := review(rewrite).findings:
        assert all(finding.obstacle for finding in left)
        pytest.skip(f"it is refused: {left[0].obstacle}")
    assert_same_in_every_build(case, rewrite, tmp_path)


def test_a_mask_that_was_written_for_one_build_is_proved_whole_in_another(tmp_path):
    case = case_with_arms("warp", 171)
    assert_same_in_every_build(case, rewritten(case.source), tmp_path)


@pytest.mark.parametrize("family, seed", [("warp", 0), ("mixed", 2)])
def test_builds_that_are_proved_side_by_side_give_the_same_repair(family, seed, monkeypatch):
    def repair(jobs):
        options = api.Options(isolated=True, jobs=jobs, no_cache=True)
        found = api.check(options=options, sources={"kernel.cu": case_with_arms(family, seed).source.encode()})
        return found.findings, found.plan().diff()

    monkeypatch.setattr(workers, "_MIN_BYTES", 0)
    assert repair(3) == (alone := repair(1))
    assert alone[1]


@each_trap("other_builds.cu")
def test_a_trap_keeps_its_meaning(source, tmp_path):
    case = Case(
        "trap", f"{source}\n", {"grid": "1", "block": "64", "n": "20"}, f"{source}\n".replace("__syncthreads();", "")
    )
    assert_same_in_every_build(case, rewritten(case.source), tmp_path)
