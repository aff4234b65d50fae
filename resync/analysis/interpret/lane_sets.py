"""Proves that a mask names just the lanes that are here. Those that have left the kernel are excused."""

from __future__ import annotations

from collections.abc import Sequence

from resync.analysis.events import Ballot, Guard
from resync.analysis.interpret.flow import conjunction
from resync.analysis.symbolic.algebra import binary, in_both, negate, select, truth
from resync.analysis.symbolic.geometry import FULL_MASK, WARP
from resync.analysis.symbolic.logic import TRUE, Logic, TooHard
from resync.analysis.symbolic.polynomials import complement
from resync.analysis.symbolic.terms import BitAnd, Select, Sum, Term


def members(mask: Term, guards: Sequence[Guard]) -> Term | None:
    """The condition that holds in just the lanes of a mask, if all who have met the guards hold the same one."""
    terms = mask.home
    match mask:
        case _ if mask.value is not None:
            return truth(binary("&", binary(">>", terms.constant(mask.value & FULL_MASK), terms.lane), terms.one))
        case Ballot():
            return mask.members
        case BitAnd():
            left, right = (members(each, guards) for each in mask.operands)
            return left and right and in_both(left, right)
        case Sum() if not isinstance(inner := complement(mask), Sum):
            return (found := members(inner, guards)) and negate(found)
        case Select():
            return _members_of_choice(mask, guards)
    return None


def _members_of_choice(mask: Select, guards: Sequence[Guard]) -> Term | None:
    test, then, otherwise = mask.operands
    logic = Logic()
    here, holds = logic.of(conjunction(mask.home, guards)), logic.of(test)
    for arm, elsewhere in ((then, logic.negation(holds)), (otherwise, holds)):
        if not logic.may_share_warp(logic.both(here, elsewhere), TRUE):
            return members(arm, guards)
    first, second = members(then, guards), members(otherwise, guards)
    return select(test, first, second) if first and second and test.proven >= WARP else None


def present(mask: Term, guards: Sequence[Guard]) -> Term | None:
    """The lanes of a mask that have not left the kernel."""
    found = members(mask, guards)
    return found and in_both(found, conjunction(mask.home, (guard for guard in guards if guard.exits_kernel)))


def is_current(mask: Term, guards: Sequence[Guard]) -> bool:
    parting = [guard for guard in guards if guard.term.proven < WARP and not guard.exits_kernel]
    if mask.value is not None and mask.value & FULL_MASK == FULL_MASK and not parting:
        return True
    try:
        named = present(mask, guards)
        logic = Logic()
        here = logic.of(conjunction(mask.home, guards))
        return named is not None and not logic.may_share_warp(
            here, logic.choice(logic.of(named), logic.negation(here), here)
        )
    except TooHard:
        return False
