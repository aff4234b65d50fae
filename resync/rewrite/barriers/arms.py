"""Whether the arms of a branch talk to each other, and whether their barriers match."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from resync.analysis.events import Access, Lent, Trace
from resync.analysis.program import Analysis
from resync.analysis.races.cells import is_own_cell
from resync.analysis.symbolic.exclusion import excludes
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.lanes import has_ticket
from resync.analysis.symbolic.places import Pointer
from resync.analysis.symbolic.polynomials import rank, split, subtract
from resync.analysis.symbolic.records import is_given
from resync.analysis.symbolic.terms import BLOCK, Term
from resync.model.functions import Function
from resync.model.nodes import Call, Evaluate, Expr, If, Loop, Node, Statement
from resync.semantics.program import Semantics
from resync.source import Span
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration
from resync.syntax.primitives import Memory
from resync.syntax.vocabulary import COMMUTING

Range = tuple[int, int]  # in the file, so it means the same in every build


class Touch(NamedTuple):
    pointer: Pointer | None  # None may be anywhere
    writes: bool
    is_one_cell: bool = True
    update: str = ""  # the atomic that it is, if the order of two such is no matter


class Exchanges:
    """The memory accesses of one function, by where they stand."""

    def __init__(
        self, analysis: Analysis, function: Function, accesses: list[tuple[Node, Trace, Access | Lent]]
    ) -> None:
        self.analysis, self.meaning = analysis, analysis.meaning(function)
        self.accesses = sorted(accesses, key=lambda each: each[0].start)
        self.starts = [node.start for node, _, _ in self.accesses]

    def may_exchange(self, first: Sequence[Statement], second: Sequence[Statement]) -> bool:
        """In some build, one arm may touch another thread's cell that the other writes."""
        span = self.meaning.function.span
        return self._may_exchange_here(first, second) or self.may_exchange_elsewhere(
            *((span(arm[0]).start, span(arm[-1]).end) for arm in (first, second))
        )

    def may_exchange_between(self, first: Range, second: Range) -> bool:
        return self._may_exchange_here(self.within(first), self.within(second))

    def may_exchange_elsewhere(self, first: Range, second: Range) -> bool:
        if not self.analysis.semantics.other_builds:
            return False  # only a repair reads them, and it asks again
        try:
            twins = self.twins
        except Unreadable:
            return True
        builds = [each.analysis.project for each in (self, *twins)]
        span = self.meaning.function.declaration.span
        arms = [
            {arm for start, end in (first, second) for arm in each.open_arms(span._replace(start=start, end=end))}
            for each in builds
        ]
        dead = {arm.start for arm in arms[0] if not arm.is_live}
        if dead - {arm.start for own in arms for arm in own if arm.is_live}:
            return True
        if len(dead) > 1 and any(each.build.overrules for each in builds):  # those are not read in every combination
            return True
        return any(each.may_exchange_between(first, second) for each in twins)

    def are_disjoint(self, first: Expr, second: Expr) -> bool:
        """No thread meets both conditions, in any build."""
        span = self.meaning.function.span
        try:
            return _are_disjoint(self.analysis.proof, first, second) and all(
                each._are_disjoint_at(span(first), span(second)) for each in self.twins
            )
        except Unreadable:
            return False

    def _are_disjoint_at(self, first: Span, second: Span) -> bool:
        function = self.meaning.function
        conditions = {function.span(each.condition): each.condition for each in function.body.find(If)}
        if first not in conditions or second not in conditions:
            return True  # this build has only one of them
        return _are_disjoint(self.analysis.proof, conditions[first], conditions[second])

    @cached_property
    def twins(self) -> list[Exchanges]:
        """Of the function in each other build that may run it differently."""
        semantics, declaration = self.analysis.semantics, self.meaning.function.declaration
        bearing = set(map(semantics.project.identity, semantics.survey.with_callers({declaration})))
        others = semantics.other_builds(bearing) if semantics.other_builds else []
        found = ((each, each.project.by_identity.get(semantics.project.identity(declaration))) for each in others)
        return [_exchanges_of(other, twin) for other, twin in found if twin]

    def within(self, text: Range) -> list[Statement]:
        """The outermost statements in a range of the file."""
        function, found = self.meaning.function, list[Statement]()
        for statement in function.body.find(Statement):
            _, start, end = function.span(statement)
            if text[0] <= start and end <= text[1] and not (found and found[-1].contains(statement)):
                found.append(statement)
        return found

    def _may_exchange_here(self, first: Sequence[Statement], second: Sequence[Statement]) -> bool:
        for one, other in ((first, second), (second, first)):
            effects = [self.meaning.effects(each) for each in other]
            if self.has_untraced_accesses(one) and any(each.reads_memory or each.writes_memory for each in effects):
                return True
        pairs = product(self.touched(first), self.touched(second))
        return any(trace is other and may_meet(mine, theirs) for (trace, mine), (other, theirs) in pairs)

    def may_be_among_lanes(self, loop: Statement) -> bool:
        """It loads from an array that it stores to, or its function relies on lock step somewhere."""
        touched = {(each.pointer.region, each.writes) for _, each in self.touched([loop]) if each.pointer}
        frames = (frame for each in self.analysis.hazards if each.kind == "lanes" for frame in each.frame.chain())
        return any((region, not stores) in touched for region, stores in touched if region.space != "global") or any(
            frame.function is self.meaning.function for frame in frames
        )

    def touched(self, arm: Sequence[Statement]) -> set[tuple[Trace, Touch]]:
        spans = (slice(bisect_left(self.starts, each.start), bisect_left(self.starts, each.end)) for each in arm)
        inside = (access for span in spans for access in self.accesses[span])
        return {(trace, _touch(a)) for _, trace, a in inside if not a.pointer or a.pointer.region.space != "local"}

    def has_untraced_accesses(self, arm: Sequence[Statement]) -> bool:
        unfollowed = (call for each in arm for call in each.find(Call) if call not in self.analysis.calls)
        return any(self.meaning.effects(each).unknown for each in arm) or any(
            self.meaning.callees(call) and self.meaning.effects(call).writes_memory for call in unfollowed
        )


def _exchanges_of(semantics: Semantics, declaration: Declaration) -> Exchanges:
    if (Exchanges, declaration) not in semantics.derived:
        survey, function = semantics.survey, semantics.project.function(declaration)
        group = survey.with_callers({declaration}) & survey.relevant | {declaration}
        analysis = Analysis(semantics, [each for each in survey.definitions if each in group])
        if reason := next(iter(analysis.unread.values()), None):
            raise Unreadable(reason)
        accesses: list[tuple[Node, Trace, Access | Lent]] = [
            *analysis.sites(Access)[function],
            *analysis.sites(Lent)[function],
        ]
        semantics.derived[Exchanges, declaration] = Exchanges(analysis, function, accesses)
    found: Exchanges = semantics.derived[Exchanges, declaration]
    return found


def _touch(event: Access | Lent) -> Touch:
    if isinstance(event, Access):
        return Touch(event.pointer, event.stored is not None, not event.is_scratch)
    row = event.primitive
    commutes = row.name in COMMUTING and isinstance(event.node.parent, Evaluate)
    return Touch(event.pointer, row.writes, row.memory in (Memory.ATOMIC, Memory.FLAG), row.name * commutes)


def may_meet(mine: Touch, theirs: Touch, may_be_in_place: bool = True) -> bool:
    """A launch `may_be_in_place`, with one buffer for two arguments."""
    first, second = mine.pointer, theirs.pointer
    if not (mine.writes or theirs.writes) or (mine.update and mine.update == theirs.update):
        return False
    if not first or not second:
        return True
    if first.region is not second.region:
        bases = [each for each in (first.region.base, second.region.base) if each]
        if not all(map(is_given, bases)):
            return True
        if not (may_be_in_place and bases) or {first.region.space, second.region.space} == {"shared", "global"}:
            return False
    is_alike = (first.path, first.unit, first.outer_unit) == (second.path, second.unit, second.outer_unit)
    return not (is_alike and mine.is_one_cell and theirs.is_one_cell and _is_private(first.offsets))


def _is_private(offsets: list[Term]) -> bool:
    """No two threads of the block get one cell from these."""
    home = offsets[0].home
    if any(subtract(each, rank(home)).likely == BLOCK or has_ticket(each) for each in offsets):
        return True
    telling = [each for each in offsets if not WARP <= split(each)[1].likely < BLOCK]
    return bool(telling) and is_own_cell(telling, home.geometry.threads)


def _are_disjoint(proof: Analysis, first: Expr, second: Expr) -> bool:
    mine, theirs = proof.outcomes.get(first, []), proof.outcomes.get(second, [])
    return len(mine) == len(theirs) > 0 and all(excludes(a.term, b.term) for a, b in zip(mine, theirs, strict=True))


def skeleton(statements: Sequence[Node], sites: set[Node], holders: set[Node]) -> tuple[object, ...]:
    """The barriers of some statements, with the loops around them."""
    shape: list[object] = []
    for node in statements:
        if node in sites:
            shape.append(node.name if isinstance(node, Call) else "")
        elif node in holders:
            inner = skeleton(node.children(), sites, holders)
            shape += [inner] if isinstance(node, (Loop, If)) else inner
    return tuple(shape)
