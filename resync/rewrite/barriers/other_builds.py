"""Barriers in `#if` arms that this build does not take, which may pair up with those that it moves."""

from __future__ import annotations

from collections.abc import Iterator

from resync.model.nodes import Block, If, Node, Switch
from resync.rewrite.barriers.state import State
from resync.rewrite.moves.jumps import always_jumps
from resync.rewrite.text.draft import Obstacle, blaming
from resync.syntax.arms import Arm
from resync.syntax.lexing import words_in
from resync.syntax.vocabulary import WAITS_FOR_BLOCK

UNMATCHED = "an `#if` decides which barriers the arms of a branch have, so they match in only some builds"


def check_unread_barriers(state: State) -> None:
    """Any other such barrier keeps its guard, and is repaired in the rounds of its own build."""
    for arm in _waiting_arms(state):
        for branch in (each for each in state.body.walk() if isinstance(each, (If, Switch))):
            _, start, end = state.function.span(branch)
            if start < arm.start < end and state.is_divergent(branch.condition) and _may_pair(state, branch):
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


def _may_pair(state: State, branch: Node) -> bool:
    if not isinstance(branch, If) or branch.otherwise or always_jumps(branch.then):
        return True
    siblings = branch.parent.statements if isinstance(branch.parent, Block) else []
    return any(isinstance(each, If) and each is not branch and each in state.holders for each in siblings)
