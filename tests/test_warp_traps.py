"""Repairs that have more to see to than the finding shows."""

import re

from kernel_cases import each_trap, review, rewritten

from resync import api

EXPECTED = re.compile(r"(?m)^//! (.*)")


def assert_rewritten_as_marked(marked):
    source, expected = EXPECTED.sub("", marked), EXPECTED.findall(marked)
    if expected:
        rewrite = rewritten(source)
        assert [text for text in expected if text not in " ".join(rewrite.split())] == [], rewrite
        assert not review(rewrite).findings
    else:
        findings = review(source).findings
        assert findings and all(finding.obstacle and "internal error" not in finding.obstacle for finding in findings)


@each_trap("masks.cu")
def test_a_mask_changes_nothing_but_its_own_call(source):
    assert_rewritten_as_marked(source)


@each_trap("exchanges.cu")
def test_a_repair_of_lock_step_leaves_no_exchange_unordered(source):
    assert_rewritten_as_marked(source)


@each_trap("neat_barriers.cu")
def test_a_moved_barrier_reads_as_if_by_hand(source):
    assert_rewritten_as_marked(source)


def test_a_legacy_call_in_a_type_outside_functions_is_migrated_with_the_others():
    source = b"typedef decltype(__ballot(1)) Lanes;\n__global__ void k(Lanes* out) { *out = __ballot(1); }"
    result = api.check(options=api.Options(isolated=True), sources={"kernel.cu": source})
    (rewrite,) = result.plan().contents().values()
    assert rewrite == source.replace(b"__ballot(", b"__ballot_sync(0xffffffffu, ")
