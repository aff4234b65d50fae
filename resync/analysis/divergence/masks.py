"""Whether a warp call's mask names the lanes that make it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from resync.analysis.events import Ballot, CallResult, Guard, PendingMask, Trace, WarpCall, reaching
from resync.analysis.interpret.lane_sets import is_current
from resync.analysis.partners import entry_depth, is_matched_in_other_arm, splitting_guards
from resync.analysis.symbolic.algebra import conjuncts, negate, truth
from resync.analysis.symbolic.geometry import FULL_MASK, WARP, members
from resync.analysis.symbolic.lanes import certain, is_data, lanes_of, meeting_all
from resync.analysis.symbolic.places import Load
from resync.analysis.symbolic.polynomials import complement, subtract, values_of
from resync.analysis.symbolic.terms import BitAnd, Negative, Not, Term, parts
from resync.model.nodes import Binary, Call
from resync.syntax.primitives import Result


class MaskFault(NamedTuple):
    """What is wrong with a mask, and for which lane or guard."""

    kind: Literal["data", "omits", "names", "group"]
    lane: int | None = None
    guard: Guard | None = None


def is_full(mask: Term | None) -> bool:
    return mask is not None and mask.value is not None and mask.value & FULL_MASK == FULL_MASK


def is_from_lanes(term: Term) -> bool:
    """It is made from what a warp call gave."""
    return any(isinstance(part, (Ballot, CallResult, PendingMask)) for part in parts(term))


def is_proved(trace: Trace, call: WarpCall) -> bool:
    """In a strict run: each caller is in its mask, and each lane of that makes the call or has left the kernel."""
    mask = call.mask
    if mask is None or call.is_dead:
        return True
    suffixes = (tuple(g for g in call.guards if g.frame.depth >= first) for first in range(entry_depth(call) + 1))
    return any(
        is_current(mask, guards) or _is_right_in_each_thread(trace, mask, guards) for guards in dict.fromkeys(suffixes)
    )


def _is_right_in_each_thread(trace: Trace, mask: Term, met: tuple[Guard, ...]) -> bool:
    if not (mask.known and mask.exact):
        return False
    masks, guards = [value & FULL_MASK for value in values_of(mask)], [each for each in met if not each.exits_kernel]
    tests = [part for guard in guards for part in conjuncts(guard.term)]
    known = [test for test in tests if test.known and test.exact]
    callers, group = meeting_all(trace.terms, known).may, max(map(_group_size, set(masks)))
    if any(test.proven < group for test in tests if test not in known):
        return False
    absent = trace.terms.geometry.everyone & ~callers
    return all(_is_agreed(masks, thread, absent) for thread in members(callers))


def is_narrowed(call: WarpCall) -> bool:
    """In a strict run: whichever lanes its author meant, it leaves out those that do not make the call."""
    return isinstance(call.mask, BitAnd) and is_current(call.mask.operands[1], call.guards) and is_authors(call)


def is_authors(call: WarpCall) -> bool:
    """Its mask was there before any edit, at most less some lanes. One that a repair wrote means all that come."""
    function, node = call.frame.function, call.node
    original = call.frame.instance.view.project.unedited(function)
    if original is function or not isinstance(node, Call) or not node.arguments:
        return True
    masks = [node.arguments[0]]
    while isinstance(last := masks[-1], Binary) and last.operator == "&":
        masks.append(last.left)
    written = (each.arguments[0] for each in original.body.find(Call) if each.name == node.name and each.arguments)
    return not {original.text(each) for each in written}.isdisjoint(map(function.text, masks))


def _is_agreed(masks: list[int], thread: int, absent: int) -> bool:
    first, mask = thread - thread % WARP, masks[thread]
    others = (first + lane for lane in members(mask) if first + lane < len(masks))
    return (
        bool(mask >> thread % WARP & 1) and not mask & absent >> first and all(masks[each] == mask for each in others)
    )


def mask_fault(trace: Trace, call: WarpCall) -> MaskFault | None:
    mask = call.mask
    is_doubtful = call.is_dead or call.is_uncertain or (call.is_ptx and not call.is_certain)
    if is_doubtful or not (mask or call.width) or not reaching(trace.terms, call.guards).may:
        return None
    if mask is None:
        return _missing_member(trace, call)
    if call.primitive.is_shuffle and len(call.operands) < 2 and not call.is_ptx:
        return MaskFault("data")
    if is_full(mask) and not splitting_guards(call):
        return None
    return (
        _omitted_caller(trace, call, mask) or _named_absentee(trace, call, mask)
        if mask.known
        else _computed_fault(trace, call, mask)
    )


def may_be_subgroup(trace: Trace, call: WarpCall) -> bool:
    """Its mask may leave out lanes that make the call too, on purpose."""
    mask = call.mask
    if mask is None or is_full(mask) or isinstance(mask, PendingMask) or not is_authors(call):
        return False
    return mask.known or not mask_fault(trace, call)


def _missing_member(trace: Trace, call: WarpCall) -> MaskFault | None:
    """Of a tile or a logical warp."""
    # A loop around a matrix instruction runs over whole tiles, since nothing else could work.
    guards = [each for each in splitting_guards(call, call.width or 1) if not (call.is_ptx and each.kind == "loop")]
    is_split = guards and not is_matched_in_other_arm(trace, call, guards)
    return MaskFault("group", None, guards[0]) if is_split else None


def _computed_fault(trace: Trace, call: WarpCall, mask: Term) -> MaskFault | None:
    if mask.likely == 1 and not is_from_lanes(mask) and any(isinstance(p, Load) and p.likely == 1 for p in parts(mask)):
        return MaskFault("data")
    is_answer = (
        isinstance(mask, CallResult)
        and mask.call.primitive.result is Result.AGREED
        and mask.call.primitive.returns == "int"
    )
    if is_answer and (guards := splitting_guards(call)):
        return MaskFault("names", None, guards[-1])
    return (
        _stale_ballot(trace, call, mask, mask.call)
        if isinstance(mask, Ballot) and mask.call and mask.call.operands
        else None
    )


def _omitted_caller(trace: Trace, call: WarpCall, mask: Term) -> MaskFault | None:
    is_whole_warp = (
        mask.value is not None and all(g.term.likely >= WARP for g in call.guards) and trace.entry.head.is_kernel
    )
    callers = (
        members(certain(trace.terms, (g.term for g in call.guards)))
        if trace.terms.geometry.is_trusted or is_whole_warp
        else []
    )
    omitted = (thread % WARP for thread in callers if not values_of(mask)[thread] >> thread % WARP & 1)
    return None if is_full(mask) else next((MaskFault("omits", lane) for lane in omitted), None)


def _named_absentee(trace: Trace, call: WarpCall, mask: Term) -> MaskFault | None:
    terms, masks = trace.terms, [value & FULL_MASK for value in values_of(mask)]
    group = max(map(_group_size, set(masks)))
    guards = splitting_guards(call, group)
    if not guards or is_matched_in_other_arm(trace, call, guards):
        return None
    callers, staying = reaching(terms, call.guards).may, reaching(terms, (g for g in call.guards if g.exits_kernel)).may
    for guard in guards:
        absent = staying & ~lanes_of(guard.term).may
        for thread in members(callers) if absent else ():
            if skipping := masks[thread] & absent >> (thread - thread % WARP):
                return MaskFault("names", members(skipping)[0], guard)
        if any(not part.known and part.likely < group for part in conjuncts(guard.term)):
            return MaskFault("names", None, guard)
    return None


def _group_size(mask: int) -> int:
    """The smallest aligned group of lanes that holds all of a mask."""
    lanes = members(mask) or [0]
    return 1 << (lanes[0] ^ lanes[-1]).bit_length()


def _stale_ballot(trace: Trace, call: WarpCall, mask: Term, ballot: WarpCall) -> MaskFault | None:
    """A ballot is the mask of its own condition, and not of a further branch inside that."""
    voted = set(conjuncts(truth(ballot.operands[0]))) - {trace.terms.one}
    later = [guard for guard in splitting_guards(call) if guard not in ballot.guards]
    if plain := next((guard for guard in later if guard.kind == "loop" or negate(guard.term) in voted), None):
        return MaskFault("names", None, plain)

    def is_extra(guard: Guard) -> bool:
        return guard.kind == "branch" and any(
            p.likely < WARP and p not in voted and mask not in parts(p) for p in conjuncts(guard.term)
        )

    extra = list(filter(is_extra, later))
    if not extra or is_matched_in_other_arm(trace, call, extra):
        return None
    tested = {part for guard in later for part in conjuncts(guard.term)}
    return MaskFault("names", None, extra[0]) if _all_differ(voted - tested, tested - voted) else None


def _all_differ(voted: set[Term], tested: set[Term]) -> bool:
    """A condition that the guards do not repeat may yet be one of them in other words."""
    return all(_differ(a, b) for a in voted if a.likely < WARP for b in tested if b.likely < WARP)


def _differ(first: Term, second: Term) -> bool:
    """Two conditions are bounds a fixed distance apart, or a test of data and one of the index."""
    mine, theirs = _as_bound(first), _as_bound(second)
    return is_data(first) != is_data(second) or bool(mine and theirs and subtract(mine, theirs).value)


def _as_bound(condition: Term) -> Term | None:
    """What is negative just where the condition holds."""
    match condition:
        case Not(operands=(Negative(operands=(bound,)),)):
            return complement(bound)
        case Negative(operands=(bound,)):
            return bound
    return None
