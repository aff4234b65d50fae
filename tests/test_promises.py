"""`check` calls safe what `fix` repairs, and `fix` leaves nothing safe, even where a rule changes its mind."""

from dataclasses import replace

import pytest
from command_line import in_empty_folder, write  # noqa: F401

from resync import api, engine

SOURCE = """\
__global__ void k(int* p, int n) {
    if (threadIdx.x < n) {
        p[threadIdx.x] = 1;
        __syncthreads();
    }
    p[threadIdx.x] += __shfl(n, 0);
}
"""


@pytest.fixture
def with_legacy_faults(monkeypatch):
    def use(change):
        def changed(rule):
            return replace(rule, find=lambda analysis, history: change(list(rule.find(analysis, history)), history))

        rules = [changed(rule) if rule.name == "legacy-intrinsic" else rule for rule in engine.load_rules()]
        monkeypatch.setattr(engine, "load_rules", lambda: rules)
        return api.check([write("k.cu", SOURCE)], api.Options(jobs=1, no_cache=True))

    return use


def offers(review):
    return {each.rule: each.fix and each.fix.applicability for each in review.findings}


def test_a_fault_that_the_repair_does_not_come_upon_has_no_safe_fix(with_legacy_faults):
    times = iter([True])
    review = with_legacy_faults(lambda faults, history: faults if next(times, False) else [])
    assert offers(review) == {"conditional-barrier": "safe", "legacy-intrinsic": None}
    assert "by hand" in review.findings[1].obstacle
    assert [each.rule for each in review.plan().fixed] == ["conditional-barrier"]


def test_a_fix_is_made_once_another_has_removed_its_obstacle(with_legacy_faults):
    review = with_legacy_faults(
        lambda faults, history: faults if history.flattened else [replace(each, obstacle="wait") for each in faults]
    )
    assert offers(review) == {"conditional-barrier": "safe", "legacy-intrinsic": "unsafe"}
    review.plan().write()
    assert api.check(["k.cu"], api.Options(jobs=1, no_cache=True)).findings == []
