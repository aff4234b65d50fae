"""Proves that nothing uses what spoilt lanes leave behind, by following it through the rest of the kernel."""

from __future__ import annotations

from typing import NamedTuple

from resync.analysis.events import Access, Barrier, Event, Frame, Gap, Guard
from resync.analysis.interpret.exact import Boundary, Repeats, Unseen, may_be_anywhere
from resync.model.nodes import Declare, Lambda, Node, Variable, statement_of
from resync.rewrite.lock_step.shuffles.folds import Fold, NoFold
from resync.rewrite.lock_step.shuffles.lanes import Lanes, Team
from resync.rewrite.lock_step.shuffles.passes import Cell, Recording, cells, is_known, layout

_MAX_ROUNDS = 8  # of a loop, within which the stale cells have to stop spreading


class Stale(NamedTuple):
    """A cell that holds other bits than it used to."""

    owner: int
    guards: frozenset[Guard]  # that lane had met these
    refill: tuple[int, frozenset[Guard]] | None = None  # a thread that has since stored to it, if it met these


def leaves_no_trace(fold: Fold, lanes: Lanes, is_stored: bool) -> bool:
    """Unless the variable `is_stored` in the end, every cell that the fold used to change is stale."""
    try:
        for recording in dict.fromkeys(team.whole.recording for team in lanes.teams):
            _Walk(fold, lanes, recording, is_stored).run(0, len(recording.events))
    except NoFold:
        return False
    return True


class _Walk:
    def __init__(self, fold: Fold, lanes: Lanes, recording: Recording, is_stored: bool) -> None:
        self.fold, self.lanes, self.recording, self.is_stored = fold, lanes, recording, is_stored
        self.teams = {team.whole.first: team for team in lanes.teams if team.whole.recording is recording}
        self.cells: dict[Cell, Stale] = {}
        self.locals: dict[tuple[Frame, Variable], frozenset[int]] = {}  # the threads in which each is spoilt
        self.users: dict[Node, set[Variable]] = {}
        for variable in fold.written:
            for use in variable.uses:
                self.users.setdefault(statement_of(use) if use.parent else fold.function.body, set()).add(variable)

    def run(self, index: int, end: int) -> None:
        events = self.recording.events
        while index < end:
            event = events[index]
            self.meet_ruled_out(index)
            if team := self.teams.get(index):
                self.pass_fold(team)
                index = team.whole.last
            elif isinstance(event, Repeats):
                index = self.repeat(index)
            else:
                self.meet(event)
            index += 1
        self.meet_ruled_out(end)

    def meet_ruled_out(self, index: int) -> None:
        """A flag that is off today may be turned on, so what it guards may read the cells but cannot refill them."""
        for event in self.recording.ruled_out.get(index, ()):
            if not isinstance(event, Access) or event.stored is None:
                self.meet(event)

    def repeat(self, first: int) -> int:
        """Gives where the loop ends."""
        events, start = self.recording.events, self.recording.events[first]
        ends = (
            k for k in range(first + 1, len(events)) if isinstance(events[k], Repeats) and events[k].node is start.node
        )
        last, outer = next(k for k in ends if events[k].frame is start.frame), frozenset(start.guards)
        for _ in range(_MAX_ROUNDS):
            before = dict(self.cells), dict(self.locals)
            self.run(first + 1, last)
            # The guards inside it may go another way in the next round, and it may have no round at all.
            self.cells = {
                cell: Stale(owner, guards & outer, refill if refill and refill[1] <= outer else None)
                for cell, (owner, guards, refill) in (before[0] | self.cells).items()
            }
            for key, threads in before[1].items():
                self.locals[key] = threads | self.locals.get(key, frozenset())
            if before == (self.cells, self.locals):
                return last
        raise NoFold

    def pass_fold(self, team: Team) -> None:
        whole, frame, steps = team.whole, team.whole.frame, self.fold.steps
        if any(
            self.locals.get((frame, each)) and each.start < self.fold.statements[0].start for each in self.fold.written
        ):
            raise NoFold
        spoilt = self.lanes.spoilt(team, self.stale_for(team))
        for event in whole.events:
            is_inside = event.frame.depth >= frame.depth and any(
                step.contains(event.site(frame.depth)) for step in steps
            )
            if isinstance(event, Access) and event.stored is None and not is_inside:
                self.meet(event)
        if (spoilt or not self.is_stored) and not self.is_followed():
            raise NoFold
        for thread in spoilt & team.writers if self.is_stored else team.storers:
            self.cells[team.cells[thread]] = Stale(thread, frozenset(whole.guards))
        self.locals |= {(frame, variable): frozenset(spoilt) for variable in self.fold.written}

    def stale_for(self, team: Team) -> set[Cell]:
        """A cell that the fold changes is loaded by its owner, and any other by whoever."""
        return {
            cell
            for cell, stale in self.cells.items()
            for readers in [[team.owners[cell]] if team.owners.get(cell) in team.writers else team.threads]
            if not all(_is_refilled(stale, team.whole.start, thread) for thread in readers)
        }

    def is_followed(self) -> bool:
        """Every use of a cell or a local would show, and in its order."""
        meaning, events = self.fold.meaning, self.recording.events
        pairs_up = any(isinstance(e, Gap) or (isinstance(e, Barrier) and e.kind == "unaligned") for e in events)
        is_hidden = any(meaning.is_pointed_at(each) or meaning.ends_with_effects(each) for each in self.fold.written)
        return (
            self.recording.is_in_order and not pairs_up and not is_hidden and not self.fold.function.body.find(Lambda)
        )

    def meet(self, event: Event) -> None:
        if isinstance(event, Boundary):
            self.use_locals(event)
        elif self.cells and isinstance(event, Unseen):
            self.load_any(event)
        elif self.cells and isinstance(event, Access):
            self.access(event)

    def use_locals(self, event: Boundary) -> None:
        node, frame = event.node, event.frame
        for variable in self.users.get(node, ()):
            spoilt = self.locals.get((frame, variable), frozenset())
            if not spoilt.isdisjoint(self.recording.threads(event)):
                raise NoFold
        for variable in node.variables if isinstance(node, Declare) and event.is_end and not event.is_dead else ():
            self.locals.pop((frame, variable), None)

    def load_any(self, event: Event) -> None:
        threads = self.recording.threads(event)
        if not all(_is_refilled(each, event, thread) for each in self.cells.values() for thread in threads):
            raise NoFold

    def access(self, access: Access) -> None:
        pointer = access.pointer
        layouts = {cell[0] for cell in self.cells}
        if not may_be_anywhere(pointer.region) and all(each.region is not pointer.region for each in layouts):
            return
        if (
            not is_known(pointer)
            or any(each.region is pointer.region and each != layout(pointer) for each in layouts)
            or may_be_anywhere(pointer.region)
        ):
            if access.stored is None:
                self.load_any(access)
            return
        touched = cells(pointer)
        for thread in self.recording.threads(access):
            stale = self.cells.get(touched[thread])
            if stale and access.stored is not None:
                self.refill(touched[thread], stale, access, thread)
            elif stale and not _is_refilled(stale, access, thread):
                raise NoFold

    def refill(self, cell: Cell, stale: Stale, store: Access, thread: int) -> None:
        if thread > stale.owner and None in self.recording.terms.geometry.extents:
            return  # it may not have been launched
        unsure = frozenset(
            guard
            for guard in store.guards
            if not guard.term.known and not (guard in stale.guards and _agree(guard, thread, stale.owner))
        )
        if not unsure:
            del self.cells[cell]
        elif not stale.refill or not stale.refill[1] <= unsure:
            self.cells[cell] = stale._replace(refill=(thread, unsure))


def _agree(guard: Guard, first: int, second: int) -> bool:
    return first // guard.term.proven == second // guard.term.proven


def _is_refilled(stale: Stale, load: Event, thread: int) -> bool:
    if not stale.refill:
        return False
    filler, guards = stale.refill
    return all(guard in load.guards and _agree(guard, filler, thread) for guard in guards)
