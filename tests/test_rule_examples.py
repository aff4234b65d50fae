"""The examples that each rule's page shows."""

from importlib.resources import files

import pytest
from kernel_cases import Case, needs_host_compiler, review, rewritten
from refresh_expected import ROOT, rule_pages

from resync.engine import load_rules

EXAMPLES = files("resync_transforms") / "examples"
RULES = [rule.name for rule in load_rules() if (EXAMPLES / f"{rule.name}.before.cu").is_file()]
FIXABLE = [rule for rule in RULES if rule != "inactive-lane-read"]
# The examples whose shared arrays are laid out for two warps.
TWO_WARPS = ("implicit-warp-sync", "thread-local-exchange")


def example(rule, kind):
    return (EXAMPLES / f"{rule}.{kind}.cu").read_text()


def test_every_rule_has_an_example():
    assert [rule.name for rule in load_rules()] == RULES


def test_the_pages_in_the_docs_are_current():
    assert {page.name: page.read_text() for page in (ROOT / "docs/rules").iterdir()} == rule_pages()


@pytest.mark.parametrize("rule", RULES)
def test_the_example_has_just_that_fault(rule):
    assert {finding.rule for finding in review(example(rule, "before")).findings} == {rule}


@pytest.mark.parametrize("rule", FIXABLE)
def test_the_fix_gives_the_text_shown(rule):
    assert rewritten(example(rule, "before"), unsafe_fixes=True) == example(rule, "after")


@needs_host_compiler
@pytest.mark.parametrize("rule, kind", [(rule, "after") for rule in FIXABLE] + [(rule, "near_miss") for rule in RULES])
def test_what_is_shown_as_correct_draws_no_finding_and_runs(rule, kind, tmp_path):
    shape = {"grid": "1", "block": "64" if rule in TWO_WARPS else "128", "n": "100"}
    case = Case(rule, example(rule, kind), shape)
    assert review(case.source).findings == []
    assert any(case.output_of(case.source, tmp_path))
