"""Pairs of shared-memory accesses that nothing orders."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import dataclass, field
from math import gcd
from typing import Literal, NamedTuple

from resync.analysis.events import Access, Barrier, Event, Fence, Frame, Gap, Guard, Trace, WarpCall
from resync.analysis.geometry import FULL_MASK, WARP, members
from resync.analysis.lanes import certain, conjuncts, is_data, lanes_of, parts, reaching
from resync.analysis.terms import BLOCK, Term
from resync.analysis.values import Region, Values
from resync.model.nodes import Loop, Node, statement_of

_WINDOW = 48  # earlier accesses of a region that each new one is compared with


class Witness(NamedTuple):
    first: int  # the thread that makes the first access
    second: int
    cell: int


@dataclass(eq=False)
class Hazard:
    first: Access
    second: Access
    # Between lanes of a warp, between warps, or among the threads of one store. A doubt is repaired but never reported.
    kind: Literal["lanes", "warps", "update", "doubt"]
    witness: Witness | None
    interval: int  # how many barriers came before
    frame: Frame = field(init=False)  # the innermost call that holds both

    def __post_init__(self) -> None:
        theirs = self.first.frame.chain()
        self.frame = next(frame for frame in reversed(self.second.frame.chain()) if frame in theirs)

    @property
    def sites(self) -> tuple[Node, Node]:
        return self.first.site(self.frame.depth), self.second.site(self.frame.depth)

    @property
    def loop(self) -> Loop | None:
        """The loop, if the two lie in different rounds of one."""
        differing = next(
            ((a, b) for a, b in zip(self.first.rounds, self.second.rounds, strict=False) if a is not b), None
        )
        loop = differing[0].loop if differing and differing[0].loop is differing[1].loop else None
        return loop if loop and loop in self.sites[0].ancestors() and loop in self.sites[1].ancestors() else None

    @property
    def is_one_statement(self) -> bool:
        first, second = self.sites
        return statement_of(first) is statement_of(second) and not self.loop


@dataclass(eq=False)
class _Pending:
    access: Access
    since: list[Event] = field(default_factory=list)  # barriers that may be skipped, warp barriers and fences


class Hazards:
    def __init__(self, trace: Trace, spans_warps: bool) -> None:
        self.values, self.spans_warps = trace.values, spans_warps
        self.found: dict[object, Hazard] = {}
        self.pending: dict[tuple[Region, bool], deque[_Pending]] = defaultdict(lambda: deque(maxlen=_WINDOW))
        self.owners: dict[object, dict[tuple[int, ...], int]] = {}
        self.witnesses: dict[object, tuple[Witness | None, Witness | None]] = {}
        self.interval = 0
        self.last_load: dict[Term, Access] = {}
        # Until such a barrier is repaired, the order of what it guards is not that of the source.
        self.unsettled = {
            g.node for e in trace.events if isinstance(e, Barrier) for g in e.guards if g.term.likely < BLOCK
        }
        for event in trace.events:
            if isinstance(event, Access):
                self.access(event)
            elif isinstance(event, (Barrier, Gap)):
                self.barrier(event)
            elif isinstance(event, Fence) or (isinstance(event, WarpCall) and event.orders_memory):
                for earlier in (each for queue in self.pending.values() for each in queue if len(each.since) < _WINDOW):
                    earlier.since.append(event)

    def barrier(self, barrier: Event) -> None:
        self.interval += 1
        conditions = _uniform_conditions(barrier.guards) if isinstance(barrier, Barrier) else set()
        for key, queue in list(self.pending.items()):
            kept = (
                [e for e in queue if len(e.since) < 2 and not conditions <= _uniform_conditions(e.access.guards)]
                if conditions
                else []
            )
            for earlier in kept:
                earlier.since.append(barrier)
            self.pending[key] = deque(kept, maxlen=_WINDOW)

    def access(self, access: Access) -> None:
        region, writes = access.pointer.region, access.stored is not None
        if not reaching(self.values, access.guards).may:
            return
        for earlier in (*self.pending[region, True], *(self.pending[region, False] if writes else ())):
            self.compare(earlier, access)
        address = self.values.address(access.pointer)
        if writes:
            self.update(access, self.last_load.get(address))
        else:
            self.last_load[address] = access
        self.pending[region, writes].append(_Pending(access))

    def add(self, hazard: Hazard) -> None:
        calls = tuple(node for access in (hazard.first, hazard.second) for _, node in access.sites())
        self.found.setdefault((calls, hazard.kind, hazard.loop), hazard)

    def compare(self, earlier: _Pending, second: Access) -> None:
        values, first = self.values, earlier.access
        a, b = first.pointer, second.pointer
        if any(x != y for x, y in zip(a.path[1::2], b.path[1::2], strict=False)):
            return
        mine, theirs = _uniform_conditions(first.guards), _uniform_conditions(second.guards)
        if any(values.negate(term) in theirs for term in mine):
            return
        ordered: list[int] = []  # sets of threads within which a warp barrier has ordered the two
        is_doubt, is_meant = False, a.volatile and b.volatile
        for event in earlier.since:
            conditions = _uniform_conditions(event.guards) - mine - theirs
            if any(values.negate(term) in mine or values.negate(term) in theirs for term in conditions):
                continue
            if isinstance(event, Fence):
                is_meant = True
            elif conditions:
                is_doubt = True
            elif isinstance(event, Barrier):
                return
            else:
                common = {t for g in first.guards for t in conjuncts(g.term)} & {
                    t for g in second.guards for t in conjuncts(g.term)
                }
                extra = [t for g in event.guards if not g.exits_kernel for t in conjuncts(g.term) if t not in common]
                threads = values.geometry.everyone
                for term in extra:
                    threads &= lanes_of(values, term).must if term.known or term.likely < WARP else threads
                ordered.append(threads)
        both_write = first.stored is not None and second.stored is not None
        if (a.region.space == "unknown" and not is_meant) or (
            both_write and first.stored is second.stored and (first.stored or values.zero).likely == BLOCK
        ):
            return
        offsets = [(values.split(x), values.split(y)) for x, y in zip(a.offsets, b.offsets, strict=False)]
        if (
            any(
                x[1] is y[1] and x[0].value is not None and y[0].value is not None and x[0] is not y[0]
                for x, y in offsets
            )
            and len(offsets) > 1
        ):
            return
        agreement = (
            min((x[1].likely if x[1] is y[1] else 0 for x, y in offsets), default=0)
            if a.unit == b.unit or None in (a.unit, b.unit)
            else 0
        )
        within = across = None
        if agreement >= WARP:
            within, across = self.witness(first, second, len(offsets), tuple(ordered), "plausible")
        is_unsettled = any(guard.node in self.unsettled for guard in (*first.guards, *second.guards))
        if (
            across
            and agreement == BLOCK
            and self.spans_warps
            and not (is_doubt or both_write or is_unsettled)
            and a.region.space == "shared"
        ):
            self.add(Hazard(first, second, "warps", across, self.interval))
        elif within:
            is_quiet = (
                is_doubt
                or self.is_split_by_barrier(first, second)
                or (both_write and not is_meant and first.node is second.node)
            )
            self.add(Hazard(first, second, "doubt" if is_quiet else "lanes", within, self.interval))
        elif self.may_still_meet(
            first,
            second,
            ordered,
            agreement >= WARP and all(x[1].likely >= WARP for x, _ in offsets) and a.region.space == "shared",
        ):
            is_shown = is_meant and not is_doubt and not both_write and self.looks_exchanged(first, second)
            self.add(Hazard(first, second, "lanes" if is_shown else "doubt", None, self.interval))

    def is_split_by_barrier(self, first: Access, second: Access) -> bool:
        """They lie in different arms of a branch whose barriers may pair up."""
        theirs = {guard.term for guard in second.guards}
        return any(g.node in self.unsettled and self.values.negate(g.term) in theirs for g in first.guards) or any(
            g.kind != "branch"
            and g.kind != "loop"
            and g.node in self.unsettled
            and g not in first.guards
            and any(t in first.guards for t in g.tests)
            for g in second.guards
        )

    def may_still_meet(self, first: Access, second: Access, ordered: list[int], is_exact: bool) -> bool:
        """With no witness, whether two lanes of a warp could nevertheless touch one cell."""
        values = self.values
        threads = reaching(values, first.guards).may | reaching(values, second.guards).may
        if any(not threads & ~covered for covered in ordered) or all(
            not mask & (mask - 1) for mask in values.geometry.warps(threads)
        ):
            return False
        x, y = first.pointer.offset, second.pointer.offset
        if first.pointer.path == second.pointer.path and is_own_cell(values, first.pointer.offsets):
            return False
        if is_exact and not any(each.is_sample for each in (*first.rounds, *second.rounds)):
            return (
                self.witness(
                    first, second, min(len(first.pointer.offsets), len(second.pointer.offsets)), tuple(ordered), "may"
                )[0]
                is not None
            )
        (mine, rest), (theirs, other) = values.split(x), values.split(y)
        column = gcd(values.alignment(rest, guess=False), values.alignment(other, guess=False))
        cells = values.values(mine)[:WARP]
        return not (mine is theirs and len({cell % column if column else cell for cell in cells}) == len(cells))

    def looks_exchanged(self, first: Access, second: Access) -> bool:
        """Whether unknown indices have the form of an exchange, rather than of each thread's own cells."""
        values = self.values
        x, y = first.pointer.offset, second.pointer.offset
        if first.pointer.path[:-1] != second.pointer.path[:-1]:
            return False
        difference = values.subtract(x, y)
        if x.known and y.known and first.pointer.region.space == "shared":
            return False
        if difference.value is None:
            return difference.likely < WARP or (
                first.pointer.region.space == "unknown"
                and bool(values.split(x)[1].polynomial()) != bool(values.split(y)[1].polynomial())
            )
        writer = first if first.stored is not None else second
        if difference.value == 0:
            return (
                x.likely >= WARP
                and x.op != "parameter"
                and any(
                    g.term.likely < WARP
                    for g in writer.guards
                    if g not in (first if writer is second else second).guards
                )
            )
        stride = gcd(*(factor for monomial, factor in x.polynomial().items() if monomial))
        return abs(difference.value) <= WARP and (
            difference.value % stride == 0 if stride else min(x.value or 0, y.value or 0) < 0
        )

    def cells(self, access: Access, depth: int, threads: int) -> dict[tuple[int, ...], int]:
        """For each cell, the threads that touch it."""
        key = (*(self.values.split(offset)[0] for offset in access.pointer.offsets[:depth]), threads)
        if key not in self.owners:
            columns = list(zip(*map(self.values.values, key[:-1]), strict=True))
            owners: dict[tuple[int, ...], int] = defaultdict(int)
            for thread in members(threads):
                owners[columns[thread]] |= 1 << thread
            self.owners[key] = owners
        return self.owners[key]

    def witness(
        self, first: Access, second: Access, depth: int, ordered: tuple[int, ...], lanes: str
    ) -> tuple[Witness | None, Witness | None]:
        """Two threads of one warp that meet at a cell, and two of different warps."""
        mine, theirs = (
            self.cells(access, depth, getattr(reaching(self.values, access.guards), lanes))
            for access in (first, second)
        )
        writes_too = first.stored is not None and second.stored is None and first.stored.likely >= WARP
        key = (id(mine), id(theirs), ordered, writes_too and (first.stored or self.values.zero).likely)
        if key not in self.witnesses:
            within = across = None
            for cell in sorted(mine.keys() & theirs.keys()):
                # A thread that has itself stored the value that all store reads the same whenever it reads.
                readers = theirs[cell] & ~mine[cell] if writes_too else theirs[cell]
                for thread in members(readers) if readers != mine[cell] or readers & (readers - 1) else ():
                    others, warp = mine[cell] & ~(1 << thread), FULL_MASK << (thread - thread % WARP)
                    near = others & warp
                    for covered in ordered:
                        near &= ~covered if covered >> thread & 1 else near
                    within = within or (Witness(_lowest(near), thread, cell[-1]) if near else None)
                    across = across or (Witness(_lowest(others & ~warp), thread, cell[-1]) if others & ~warp else None)
                if within and across:
                    break
            self.witnesses[key] = within, across
        return self.witnesses[key]

    def update(self, store: Access, load: Access | None) -> None:
        """Several threads of one store that hit one cell."""
        values, pointer, stored = self.values, store.pointer, store.stored
        assert stored
        if pointer.region.space != "shared" and not pointer.volatile:
            return
        modifies = (
            load is not None
            and load.frame is store.frame
            and load.rounds == store.rounds
            and _depends_on_load(stored, values.address(pointer))
        )
        rests = [values.split(offset)[1] for offset in pointer.offsets]
        if any(rest.likely < WARP for rest in rests):
            if (
                modifies
                and pointer.volatile
                and any(is_data(rest) for rest in rests)
                and not is_own_cell(values, pointer.offsets)
            ):
                self.add(Hazard(store, store, "update", None, self.interval))
            return
        if pointer.region.space != "shared" or not (
            modifies or (stored.known and stored.value is None) or (stored.op == "load" and stored.likely < WARP)
        ):
            return
        across_warps = (
            self.spans_warps
            and all(rest.likely == BLOCK for rest in rests)
            and all(g.term.known or g.term.likely == BLOCK or is_data(g.term) for g in store.guards)
        )
        threads = certain(values, [g for g in store.guards if not (modifies and _admits_many(g))])
        for cell, owners in self.cells(store, len(rests), threads).items():
            warps = [mask for mask in values.geometry.warps(owners) if mask]
            if not across_warps:
                owners &= FULL_MASK << (_lowest(owners) // WARP * WARP)
                warps = warps[:1]
            clashing = members(owners)
            if len(clashing) < 2 or (warps == [FULL_MASK] and stored.likely >= WARP):
                continue
            other = next((t for t in clashing[1:] if modifies or self.differ(stored, clashing[0], t)), None)
            if other is not None:
                self.add(Hazard(store, store, "update", Witness(clashing[0], other, cell[-1]), self.interval))
                return

    def differ(self, stored: Term, thread: int, other: int) -> bool:
        terms = (
            [stored]
            if stored.known
            else [self.values.split(offset)[0] for offset in getattr(stored.args[0].args[0], "offsets", ())]
        )
        return any(self.values.values(term)[thread] != self.values.values(term)[other] for term in terms)


def is_own_cell(values: Values, offsets: list[Term]) -> bool:
    """No two lanes of a warp get one cell from these offsets."""
    columns = []
    for offset in offsets:
        known, rest = values.split(offset)
        step = values.alignment(rest, guess=False) if rest.likely < WARP else 0
        columns.append([cell % step if step else cell for cell in values.values(known)[:WARP]])
    return len(set(zip(*columns, strict=True))) == len(columns[0])


def _admits_many(guard: Guard) -> bool:
    """A bound or a threshold on data, as opposed to a test that may single out one thread."""
    return not guard.term.known and all(
        (part.args[0] if part.op == "not" else part).op == "negative" for part in conjuncts(guard.term)
    )


def _depends_on_load(value: Term, address: Term) -> bool:
    return any(part.op == "load" and part.args[0] is address for part in parts(value))


def _uniform_conditions(guards: tuple[Guard, ...]) -> set[Term]:
    return {term for guard in guards for term in conjuncts(guard.term) if term.likely == BLOCK and term.value is None}


def _lowest(threads: int) -> int:
    return (threads & -threads).bit_length() - 1
