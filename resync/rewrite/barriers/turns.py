"""Barriers that disjoint sets of threads reach are one. Where they were not merged, the two sets now take turns."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from resync.analysis.events import Frame
from resync.analysis.interpret.flow import conjunction
from resync.analysis.symbolic.algebra import either
from resync.analysis.symbolic.exclusion import excludes, seem_exclusive
from resync.analysis.symbolic.terms import BLOCK, Term
from resync.model.nodes import Block, If, Jump, Loop, Statement, Switch
from resync.rewrite.barriers.state import State
from resync.rewrite.moves.jumps import always_jumps
from resync.rewrite.text.draft import Obstacle, blaming

Parts = tuple[list[Statement], list[Statement]]


def check_turns(state: State) -> None:
    for first, second in (*_behind_jumps(state), *_under_opposite_guards(state)):
        if state.exchanges.may_exchange(first, second):
            with blaming(state.function, first[0]):
                raise Obstacle(
                    "the threads that skip this barrier wait at a later one, and the two sets exchange data",
                    "make them the two arms of one `if`",
                )


def _behind_jumps(state: State) -> Iterator[Parts]:
    for jump in (each for each in state.body.find(Jump) if each in state.captured):
        arm: Statement = jump
        while isinstance(arm.parent, Block) and always_jumps(arm.parent) is jump:
            arm = arm.parent
        if jump.target and arm in state.holders and arm not in state.matched and isinstance(arm.parent, (If, Switch)):
            end = jump.target.start if jump.kind == "goto" else jump.target.end
            lists = (each.statements for each in arm.ancestors() if isinstance(each, Block))
            skipped = [each for listed in lists for each in listed if arm.end <= each.start < end]
            if not state.holders.isdisjoint(skipped):
                yield [arm], skipped


def _under_opposite_guards(state: State) -> Iterator[Parts]:
    for block in (each for each in state.body.find(Block) if each in state.holders):
        groups: list[list[Statement]] = []  # each statement with barriers, and those that were merged with it
        for statement in (each for each in block.statements if each in state.holders):
            if groups and statement in state.matched:
                groups[-1].append(statement)
            else:
                groups.append([statement])
        for first, second in pairwise(groups):
            mine, theirs = _who_waits(state, first), _who_waits(state, second)
            pairs = ((mine[frame], theirs[frame]) for frame in mine if frame in theirs)
            if any(excludes(*each) or seem_exclusive(*each) for each in pairs):
                is_behind_jump = not isinstance(second[0], (If, Loop, Switch))  # so the work around it is theirs too
                rest = [each for each in block.statements if each.start >= first[-1].end]
                yield first, rest if is_behind_jump else second


def _who_waits(state: State, statements: list[Statement]) -> dict[Frame, Term]:
    """At some barrier of theirs, in each call of the function. It is empty where all threads do."""
    found: dict[Frame, Term] = {}
    for site in (node for each in statements for node in each.walk() if node in state.barriers):
        for barrier in state.barriers[site]:
            if not (guards := [each for each in barrier.guards if each.term.proven < BLOCK]):
                return {}
            frame, terms = next(frame for frame, node in barrier.sites() if node is site), guards[0].term.home
            found[frame] = either(found.get(frame, terms.zero), conjunction(terms, guards))
    return found
