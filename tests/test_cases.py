"""The one runner for cases/, and for random programs. kernel_cases.py describes the files."""

import pytest
from kernel_cases import assert_repaired, cases_in, needs_host_compiler, review, rewritten
from random_programs import FAMILIES, random_case


@needs_host_compiler
@pytest.mark.parametrize("case", cases_in("fix"), ids=str)
def test_the_rewrite_computes_what_was_meant(case, tmp_path):
    assert_repaired(case, tmp_path)


@pytest.mark.parametrize("case", cases_in("report"), ids=str)
def test_a_fault_with_no_safe_fix_is_reported_and_left_alone(case):
    assert review(case.source).findings
    assert rewritten(case.source) == case.source


@pytest.mark.parametrize("case", cases_in("clean"), ids=str)
def test_correct_code_draws_no_finding(case):
    assert review(case.source).findings == []


@needs_host_compiler
@pytest.mark.parametrize("family", FAMILIES)
def test_a_random_program_keeps_its_meaning(family, random_seed, tmp_path):
    assert_repaired(random_case(family, random_seed), tmp_path)
