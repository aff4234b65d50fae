"""The one runner for cases/, and for random programs. kernel_cases.py describes the files."""

import pytest
from kernel_cases import (
    Case,
    assert_never_wrong,
    assert_repaired,
    cases_in,
    each_trap,
    needs_host_compiler,
    review,
    rewritten,
)
from random_programs import FAMILIES, random_case
from respelling import COSTUMES, respelled_case


@needs_host_compiler
@pytest.mark.parametrize("case", cases_in("fix"), ids=str)
def test_the_rewrite_computes_what_was_meant(case, tmp_path):
    assert_repaired(case, tmp_path)


@pytest.mark.parametrize("case", cases_in("report"), ids=str)
def test_a_fault_with_no_safe_fix_is_reported_and_left_alone(case):
    text = case.source.encode()
    found = [(text.count(b"\n", 0, f.span.start) + 1, f.rule, f.obstacle) for f in review(case.source).findings]
    assert case.findings and sorted(found) == sorted(case.findings)
    assert rewritten(case.source) == case.source


@pytest.mark.parametrize("case", cases_in("clean"), ids=str)
def test_correct_code_draws_no_finding(case):
    assert review(case.source).findings == []


@needs_host_compiler
@pytest.mark.parametrize("family", FAMILIES)
def test_a_random_program_keeps_its_meaning(family, random_seed, tmp_path):
    assert_repaired(random_case(family, random_seed), tmp_path)


@needs_host_compiler
@pytest.mark.parametrize("costume", COSTUMES, ids=lambda costume: costume["name"])
def test_a_respelled_program_keeps_its_meaning_or_is_left_alone(costume, few_random_seeds, tmp_path):
    case = respelled_case(costume, few_random_seeds)
    (assert_never_wrong if "may_refuse" in costume else assert_repaired)(case, tmp_path)


@needs_host_compiler
@each_trap("barriers_that_order_nothing.cu")
def test_the_work_around_a_barrier_keeps_its_meaning_in_each_build(source, tmp_path):
    case, rewrite = Case("trap", source, {"grid": "1", "block": "64", "n": "20"}), rewritten(source)
    assert not review(rewrite).findings
    for build in ("", "#define OTHER\n")[: 1 + ("OTHER" in source)]:
        expected = case.output_of(build + source.replace("__syncthreads()", "(void)0"), tmp_path)
        assert case.output_of(build + rewrite, tmp_path) == expected, rewrite
