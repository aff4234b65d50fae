"""Works out, lane by lane, which shuffle stands for each load from a neighbour, and whom it spoils."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from resync.analysis.events import Access, Event, reaching
from resync.analysis.interpret.exact import Named, Unseen, may_be_anywhere
from resync.analysis.symbolic.geometry import WARP, members
from resync.analysis.symbolic.places import Pointer
from resync.analysis.symbolic.polynomials import values_of
from resync.model.nodes import Constant, Expr, If, Loop, Name, Node, Statement, Variable, variables_named
from resync.rewrite.lock_step.shuffles.folds import Fold, Instance, NoFold
from resync.rewrite.lock_step.shuffles.passes import Cell, cells, is_known, is_same, layout
from resync.rewrite.moves.sources import sources_of
from resync.syntax.primitives import Arrival


class Direction(Enum):
    DOWN = "__shfl_down_sync"
    UP = "__shfl_up_sync"
    ACROSS = "__shfl_xor_sync"

    def source(self, thread: int, distance: int) -> int | None:
        """None beyond the warp."""
        other = (
            thread ^ distance if self is Direction.ACROSS else thread + distance * (1 if self is Direction.DOWN else -1)
        )
        return other if other // WARP == thread // WARP else None


class Shuffle(NamedTuple):
    direction: Direction
    distance: Expr
    is_padded: bool  # the lanes that have no source below them load from memory, as they did
    loads_from: int | None = None  # and so does every lane, in a loop's rounds with at least this distance


class Load(NamedTuple):
    """One execution of a load from a neighbour."""

    team: Team
    event: Named

    @property
    def threads(self) -> list[int]:
        return self.team.whole.recording.threads(self.event)

    @property
    def is_guarded(self) -> bool:
        """If so, it may be out of bounds ahead of its step."""
        return any(guard not in self.team.whole.guards for guard in self.event.guards)

    def distance(self, direction: Direction) -> int | None:
        """If it is the same in every lane."""
        offsets = values_of(self.team.own.offset), values_of(self.event.pointer.offset)
        found = {
            (
                offsets[0][thread] ^ offsets[1][thread]
                if direction is Direction.ACROSS
                else offsets[1][thread] - offsets[0][thread]
            )
            for thread in self.team.threads
        }
        distance = found.pop() * (-1 if direction is Direction.UP else 1)
        return distance if not found and distance > 0 else None

    def sources(self, direction: Direction) -> Iterator[tuple[int, int | None]]:
        """Each thread, with the one whose own cell it loads, if the shuffle would read that one."""
        distance, wanted, team = self.distance(direction) or 0, cells(self.event.pointer), self.team
        for thread in self.threads:
            source = direction.source(thread, distance)
            yield thread, source if source is not None and team.owners.get(wanted[thread]) == source else None

    def lost(self, direction: Direction) -> list[int]:
        """The threads that a shuffle would give another value."""
        return [thread for thread, source in self.sources(direction) if source is None]

    def is_unwritten(self, threads: list[int]) -> bool:
        wanted = cells(self.event.pointer)
        return not any(self.team.owners.get(wanted[thread]) in self.team.writers for thread in threads)


class Team:
    """The threads that run one instance of a fold."""

    def __init__(self, fold: Fold, instance: Instance) -> None:
        self.whole, self.own = instance
        recording = self.whole.recording
        if any(not (guard.term.known and guard.term.exact) and guard.term.proven < WARP for guard in self.whole.guards):
            raise NoFold
        self.threads, self.cells = recording.threads(self.whole.start), cells(self.own)
        self.owners: dict[Cell, int] = {self.cells[thread]: thread for thread in self.threads}
        stores = (each for each in self.whole.find(Access) if each.stored and is_same(each.pointer, self.own))
        self.storers = {thread for each in stores for thread in recording.threads(each)}
        self.writers = set(self.threads)  # those that store their variable in the end
        steps = sorted((each for step in fold.steps for each in self.whole.inner(step)), key=lambda each: each.first)
        self.loads_by_step = [[Load(self, e) for e in each.find(Named) if e.node in fold.neighbours] for each in steps]
        self.loads = [load for each in self.loads_by_step for load in each]
        if len(self.owners) < len(self.threads) or not self.owners.keys() <= self.in_bounds():
            raise NoFold

    def in_bounds(self) -> set[Cell]:
        """The cells that the original is sure to have touched, so that each lane may load its own."""
        recording, met, sure = self.whole.recording, set(self.whole.guards), defaultdict[Pointer, int](int)
        for event in recording.events[: self.whole.last]:
            if isinstance(event, Access) and layout(event.pointer) == layout(self.own) and is_known(event.pointer):
                lanes = reaching(recording.terms, (g for g in event.guards if g not in met))
                sure[event.pointer] |= lanes.must & reaching(recording.terms, event.guards).may
        return set[Cell]().union(*(map(cells(each).__getitem__, members(threads)) for each, threads in sure.items()))

    def passing(self, branch: If) -> set[int] | None:
        """The threads that take a branch, if that is known."""
        entries = [each.start for each in self.whole.inner(branch.then)]
        tests = [guard.term for each in entries for guard in each.guards if guard.node is branch]
        if len(tests) != 1 or not tests[0].known:
            return None
        return {thread for thread in self.threads if values_of(tests[0])[thread]}

    def check_bystanders(self) -> None:
        """A lane that may not have stored now puts back what it loaded, which must not undo another warp's store."""
        recording, met = self.whole.recording, set(self.whole.guards)
        idle = set(self.writers)
        for store in (each for each in self.whole.find(Access) if each.stored and is_same(each.pointer, self.own)):
            idle.difference_update(members(reaching(recording.terms, (g for g in store.guards if g not in met)).must))
        warps = {self.cells[thread]: thread // WARP for thread in idle}
        for event in self.whole.concurrent() if warps else ():
            if (stored := self.stored_by(event)) and any(
                warps.get(stored[thread], thread // WARP) != thread // WARP for thread in recording.threads(event)
            ):
                raise NoFold

    def stored_by(self, event: Event) -> list[Cell] | None:
        """Each thread's cell, if it stores to the array. That has to be known."""
        if isinstance(event, Unseen) and event.writes:
            raise NoFold
        if not isinstance(event, Access) or event.stored is None:
            return None
        pointer = event.pointer
        if pointer.region is self.own.region and layout(pointer) == layout(self.own) and is_known(pointer):
            return cells(pointer)
        if pointer.region is self.own.region or may_be_anywhere(pointer.region):
            raise NoFold
        return None

    def check_absent_lanes(self) -> None:
        """In a block of unknown size, the cell of a lane that was never launched must hold nothing."""
        recording = self.whole.recording
        for event in () if None not in recording.terms.geometry.extents else recording.events:
            if (stored := self.stored_by(event)) and any(
                thread < self.owners.get(stored[thread], 0) for thread in recording.threads(event)
            ):
                raise NoFold


class Lanes:
    def __init__(self, fold: Fold) -> None:
        self.fold = fold
        self.teams = [
            team
            for each in fold.instances
            if each.whole.recording.threads(each.whole.start)
            for team in [Team(fold, each)]
        ]
        if not self.teams:
            raise NoFold
        self.unguarded: set[Statement] = set()  # the steps that every lane is to make, whatever their guards say
        self.store_guard = self.narrow_writers()
        loads = [load for team in self.teams for load in team.loads]
        choices = {
            node: self.choose(node, [each for each in loads if each.event.node is node]) for node in fold.neighbours
        }
        self.shuffles = {node: shuffle for node, shuffle in choices.items() if shuffle}
        counts = Counter(each.team.whole.recording for each in loads if each.event.node in self.shuffles)
        if max(counts.values(), default=0) < 2:  # a lone shuffle among waits would only puzzle
            raise NoFold
        if any(each.direction is not Direction.UP for each in self.shuffles.values()):
            for team in self.teams:
                team.check_absent_lanes()

    def narrow_writers(self) -> Expr | None:
        """A step's condition that admits every lane which stores, if others never do."""
        fold = self.fold
        if all(team.storers == team.writers for team in self.teams):
            return None
        for branch in (each for each in fold.steps if isinstance(each, If) and not each.setup):
            takers = [team.passing(branch) for team in self.teams]
            pairs = list(zip(self.teams, takers, strict=True))
            if self.is_steady(branch.condition, fold.statements) and all(
                passing is not None and team.storers <= passing for team, passing in pairs
            ):
                for team, passing in pairs:
                    team.writers = passing or set()
                return branch.condition
        return None

    def is_steady(self, node: Expr, over: Sequence[Node]) -> bool:
        """It can be evaluated before or after some statements, with the same result."""
        meaning, read = self.fold.meaning, variables_named(node)
        effects = meaning.effects(node)
        is_changed = any(not read.isdisjoint((*meaning.effects(each).writes, *each.find(Variable))) for each in over)
        return effects.is_pure and not effects.reads_memory and not is_changed and not any(map(meaning.has_alias, read))

    def choose(self, node: Node, loads: list[Load]) -> Shuffle | None:
        """None if it stays a load, since the fold does not change those cells."""
        direction = next((way for way in Direction if all(each.distance(way) for each in loads)), None)
        is_exact = bool(loads) and direction and not any(each.lost(direction) for each in loads)
        if not is_exact and all(each.is_unwritten(each.threads) for each in loads):
            return None
        if not direction:
            raise NoFold
        return self.shuffle(node, loads, direction, is_padded=direction is Direction.UP and not is_exact)

    def shuffle(self, node: Node, loads: list[Load], direction: Direction, is_padded: bool) -> Shuffle:
        distance = self.distance(node, loads, direction)
        if direction is Direction.DOWN:
            return Shuffle(direction, distance, False, _threshold(self.fold, loads))
        if any((each.distance(direction) or 0) >= WARP or (is_padded and not _is_padded(each)) for each in loads):
            raise NoFold
        return Shuffle(direction, distance, is_padded)

    def distance(self, node: Node, loads: list[Load], direction: Direction) -> Expr:
        """As the source has it. A number would go wrong once a caller or a constant changes."""
        for part in node.find(Expr):
            is_equal = all(each.event.constants.get(part) == each.distance(direction) for each in loads)
            if is_equal and self.is_steady(part, [self.fold.neighbours[node]]) and not self.may_span_warps(part):
                return part
        raise NoFold

    def may_span_warps(self, distance: Expr) -> bool:
        """In a larger block it would: it follows from the block's size, or from a loop that waits for the block."""
        read, loops = variables_named(distance), (each for each in distance.ancestors() if isinstance(each, Loop))
        setters = (each for each in map(self.fold.meaning.effects, loops) if not read.isdisjoint(each.writes))
        names = (each.text for source in sources_of(distance) for each in source.find(Name))
        return "blockDim" in names or any(row.arrives is Arrival.BLOCK for each in setters for row in each.primitives)

    def spoilt(self, team: Team, stale: Container[Cell]) -> set[int]:
        """The threads that end with other bits than they used to, given the cells that hold such already."""
        found = {thread for thread in team.threads if team.cells[thread] in stale}
        for loads in team.loads_by_step:  # all of a step's loads come before its store
            found = found.union(*(self.spoilt_by(each, found, stale) for each in loads))
        return found

    def spoilt_by(self, load: Load, spoilt: set[int], stale: Container[Cell]) -> set[int]:
        shuffle, wanted = self.shuffles.get(load.event.node), cells(load.event.pointer)
        if shuffle and shuffle.loads_from and (load.distance(shuffle.direction) or 0) >= shuffle.loads_from:
            shuffle = None
        sources = load.sources(shuffle.direction) if shuffle else ((thread, None) for thread in load.threads)
        is_loaded = not shuffle or shuffle.is_padded
        found = {
            thread
            for thread, source in sources
            if (source in spoilt if source is not None else not is_loaded or wanted[thread] in stale)
        }
        is_unguarded = self.fold.neighbours[load.event.node] in self.unguarded
        return found | set(load.team.threads).difference(load.threads) if is_unguarded else found


def _threshold(fold: Fold, loads: list[Load]) -> int | None:
    """The distance from which a loop's rounds reach past all of the fold's lanes, if some do."""
    distances = [each.distance(Direction.DOWN) or 0 for each in loads]
    pairs = list(zip(loads, distances, strict=True))
    least = min((far for each, far in pairs if each.threads and each.lost(Direction.DOWN) == each.threads), default=0)
    rounds = [each for each, far in pairs if far >= least]
    can_stay = all(each.is_unwritten(each.threads) and not each.is_guarded for each in rounds)
    if least > min(distances) and can_stay and _is_lasting(fold, rounds[0].team, least):
        return least
    if max(distances) >= WARP:
        raise NoFold
    return None


def _is_lasting(fold: Fold, team: Team, lanes: int) -> bool:
    """A number that follows from a tunable guard would go wrong once that is changed."""
    conditions = [each.condition for each in team.whole.guards if each.condition and each.frame is team.whole.frame]
    numbers = (number for each in conditions for number in each.find(Constant))
    return lanes == WARP or any(
        each.value == lanes and not fold.function.expansion.trail(each.start) for each in numbers
    )


def _is_padded(load: Load) -> bool:
    """Just the lowest lanes reach beyond the warp, to cells that the fold leaves alone. `threadIdx.x` tells which."""
    terms, distance = load.team.whole.recording.terms, load.distance(Direction.UP) or 0
    is_lane = all(x % WARP == thread % WARP for thread, x in enumerate(values_of(terms.thread_idx[0])))
    lost, lowest = load.lost(Direction.UP), [thread for thread in load.threads if thread % WARP < distance]
    return is_lane and not load.is_guarded and lost == lowest and load.is_unwritten(lost)
