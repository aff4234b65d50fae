"""Which of a body's barriers a repair takes in. The others stay under their guards, though those are not proved."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from resync.analysis.events import Barrier, Guard
from resync.analysis.symbolic.terms import BLOCK
from resync.model.nodes import Block, Node
from resync.model.partition import Partition

Sites = dict[Node, list[Barrier]]  # each barrier of a body, and each call that leads to some


def tests_of(guard: Guard) -> Iterator[Node]:
    yield guard.condition or guard.node
    yield from (each.condition or each.node for each in guard.tests if each.term.proven < BLOCK)


def spared_tests(body: Block, sites: Sites, asked: Iterable[Node]) -> set[Node]:
    """The conditions and jumps that no barrier shares with one that was asked for, or that is seen to diverge."""
    linked, seeds, tests = Partition[Node](), list(asked), set[Node]()
    for site, barriers in sites.items():
        guards = [g for each in barriers for g in each.guards if g.frame.body is body and g.term.proven < BLOCK]
        own = [node for guard in guards for node in tests_of(guard)]
        linked.join(site, own)
        tests.update(own)
        seeds += [site] if any(guard.term.likely < BLOCK for guard in guards) else []
    taken = set(map(linked.find, seeds))
    return {node for node in tests if linked.find(node) not in taken}
