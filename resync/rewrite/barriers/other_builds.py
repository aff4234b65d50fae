"""Barriers in `#if` arms that this build does not take, which may pair up with those that it moves."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from resync.analysis.program import Analysis
from resync.analysis.symbolic.exclusion import excludes, seem_exclusive
from resync.model.nodes import Block, If, Switch
from resync.rewrite.barriers.arms import Range
from resync.rewrite.barriers.state import State
from resync.rewrite.moves.jumps import always_jumps
from resync.rewrite.text.draft import Obstacle, blaming
from resync.syntax.arms import Arm
from resync.syntax.lexing import words_in
from resync.syntax.vocabulary import WAITS_FOR_BLOCK

UNMATCHED = "an `#if` decides which barriers the arms of a branch have, so they match in only some builds"


def check_unread_barriers(state: State) -> None:
    """Any other such barrier keeps its guard, and is repaired in the rounds of its own build."""
    arms = list(_waiting_arms(state))
    for branch in (each for each in state.body.walk() if arms and isinstance(each, (If, Switch))):
        if state.is_divergent(branch.condition) and any(_may_pair(state, branch, arm) for arm in arms):
            with blaming(state.function, branch):
                raise Obstacle(UNMATCHED, "move the barriers out of the `#if`")


def _waiting_arms(state: State) -> Iterator[Arm]:
    draft = state.draft
    for arm in (each for each in draft.open_arms if not each.is_live):
        text, helpers = draft.unit.file.uncommented[arm.start : arm.end], state.planner.survey.waiting_for_block
        words, macros = words_in(text), draft.unit.macros_used(arm.start, words_in(text))
        shows = WAITS_FOR_BLOCK.search(text) or any(macro.shows(WAITS_FOR_BLOCK) for macro in macros)
        if shows or any(each.name in words for each in helpers):
            yield arm


def _may_pair(state: State, branch: If | Switch, arm: Arm) -> bool:
    """The order of barriers matters only between sets of threads that exchange data."""
    _, start, end = state.function.span(branch)
    if not isinstance(branch, If):
        return start < arm.start < end
    for sides in _sides(state, branch):
        has_arm = any(first <= arm.start < last for first, last in sides)
        if has_arm and all(_waits(state, each) for each in sides) and _exchange(state, *sides):
            return True
    return _is_opposed_in(state, branch, arm)


def _sides(state: State, branch: If) -> Iterator[tuple[Range, Range]]:
    """The pairs of ranges that disjoint sets of threads may run."""
    span = state.function.span
    arms = [each for each in (branch.then, branch.otherwise) if each]
    _, start, end = span(branch)
    if branch.otherwise:
        yield (start, span(branch.then).end), (span(branch.then).end, end)
    for arm in filter(always_jumps, arms):
        yield (span(arm).start, span(arm).end), (end, span(state.body).end)
    siblings = branch.parent.statements if isinstance(branch.parent, Block) and not branch.otherwise else []
    for other in (each for each in siblings if isinstance(each, If) and each is not branch and each in state.holders):
        if _seem_opposite(state.proof, branch, other):
            yield (start, end), (span(other).start, span(other).end)


def _seem_opposite(analysis: Analysis, first: If, second: If) -> bool:
    pairs = product(*(analysis.outcomes.get(each.condition, []) for each in (first, second)))
    return any(a.frame is b.frame and (excludes(a.term, b.term) or seem_exclusive(a.term, b.term)) for a, b in pairs)


def _waits(state: State, text: Range) -> bool:
    """It has a barrier in some build."""
    starts = (*(state.function.span(each).start for each in state.barriers), *(e.start for e in _waiting_arms(state)))
    return bool(state.meaning.unsettled.uses) or any(text[0] <= each < text[1] for each in starts)


def _exchange(state: State, first: Range, second: Range) -> bool:
    return state.exchanges.may_exchange_between(first, second) or state.exchanges.may_exchange_elsewhere(first, second)


def _is_opposed_in(state: State, branch: If, arm: Arm) -> bool:
    """The arm stands beside the branch, and holds one for the other threads."""
    block, own = branch.parent, state.function.span(branch)
    if not isinstance(block, Block) or branch not in state.holders or branch.otherwise:
        return False
    is_beside = not any(start < arm.start < end for _, start, end in map(state.function.span, block.statements))
    _, first, last = state.function.span(block)
    if not (is_beside and first < arm.start < last and "if" in words_in(state.draft.source[arm.start : arm.end])):
        return False
    for twin in state.exchanges.twins:
        mine, theirs = (
            [each for each in twin.within(text) if isinstance(each, If)] for text in (own[1:], (arm.start, arm.end))
        )
        is_opposite = any(_seem_opposite(twin.analysis, *pair) for pair in product(mine, theirs))
        if is_opposite and twin.may_exchange_between(own[1:], (arm.start, arm.end)):
            return True
    return False
