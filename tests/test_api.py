"""The Python API, through the examples of its page."""

import re
from pathlib import Path

import pytest
from command_line import GUARDED, SHUFFLE, UNSAFE, git_apply, in_empty_folder, write  # noqa: F401

from resync import api

PAGE = (Path(__file__).parents[1] / "docs/api.md").read_text()
EXAMPLES = dict(re.findall(r"## ([^\n]+)\n\n```python\n(.*?)```", PAGE, re.DOTALL))


def found(*paths):
    return [finding.rule for finding in api.check(paths).findings]


def test_migrating_part_of_a_tree(capsys):
    write("src/k.cu", GUARDED + SHUFFLE)
    exec(EXAMPLES["Migrate part of a tree"], {})
    assert capsys.readouterr().out.startswith("src/k.cu:8:9 conditional-barrier\n")
    assert found("src") == ["conditional-barrier"]


def test_one_patch_for_each_fix():
    write("src/k.cu", GUARDED + b"\n" * 3 + SHUFFLE)
    exec(EXAMPLES["One patch for each fix"], {})
    for remaining, patch in zip([1, 0], sorted(Path().glob("*.patch")), strict=True):
        git_apply(patch.read_bytes())
        assert len(found("src")) == remaining


def test_text_in_memory(capsys):
    exec(EXAMPLES["Text in memory"], {})
    assert "__shfl_sync(" in capsys.readouterr().out and not Path("first.cu").exists()


def test_an_unsafe_fix_is_planned_only_when_named():
    review = api.check(sources={"k.cu": UNSAFE})
    assert review.plan().fixed == [] and review.plan(review.findings).fixed == review.findings != []


def test_a_plan_is_not_written_over_newer_text():
    plan = api.check(write("k.cu", SHUFFLE)).plan()
    write("k.cu", GUARDED)
    with pytest.raises(api.WriteError, match="changed since it was read"):
        plan.write()
    assert Path("k.cu").read_bytes() == GUARDED
