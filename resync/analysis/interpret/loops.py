"""Runs a loop to a fixed point, so that one pass stands for every round.

At the head of a loop, each variable that the loop changes stands for its first value plus a drift. A pass that finds
the drift less uniform than was thought lowers it and starts over. Spreads only fall, so that ends.

A mask that names the lanes which enter the loop is taken to name those at its head in every round. It stays so if each
pass ends with it naming the lanes that go round again.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from resync.analysis.events import Ballot, Drifts, Guard, LoopMemory, Round
from resync.analysis.interpret.flow import Exit, conjunction
from resync.analysis.interpret.lane_sets import is_current
from resync.analysis.interpret.rounds import blurred, one_round, skip_rounds, strides, test
from resync.analysis.interpret.run import Run
from resync.analysis.interpret.variables import Changes
from resync.analysis.symbolic.algebra import truth
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.lanes import is_same_in_all_warps
from resync.analysis.symbolic.places import Address, Key
from resync.analysis.symbolic.polynomials import add, function, subtract
from resync.analysis.symbolic.records import Path, Record, at_path, choose, combine, record, with_field
from resync.analysis.symbolic.terms import BLOCK, Lost, RoundCount, Term, Undefined
from resync.model.nodes import Loop, Node, Variable
from resync.semantics.counters import written_by_name
from resync.semantics.types import UNSIGNED

_STILL = (BLOCK, BLOCK, False)
_NO_NUMBERS = (Undefined, Address)


@dataclass(eq=False, repr=False)
class _Pass:
    """One run of a loop's body: the variables at its head and end, and the ways out."""

    heads: Changes
    first_read: int  # where its reads of local arrays begin
    ends: Changes = field(default_factory=dict)
    test: Guard | None = None
    exits: list[Exit] = field(default_factory=list)
    lost_masks: set[Key] = field(default_factory=set)

    @property
    def is_endless(self) -> bool:
        return not self.test or bool(self.test.term.value)


class _FixedPoint:
    def __init__(self, run: Run, loop: Loop) -> None:
        self.run, self.loop, self.variables, self.flow = run, loop, run.variables, run.flow
        self.strides = strides(run, loop)
        self.memory = run.frame.loops.setdefault(loop, LoopMemory())
        assigned: list[Key] = [
            (v, run.frame.depth)
            for v in written_by_name(run.frame.code, loop)
            if (v, run.frame.depth) not in self.strides
        ]
        self.masks = {key for key in assigned if run.is_strict and self.is_mask(key)}
        for key in (each for each in assigned if each not in self.memory.lost):
            self.memory.drifts.setdefault(key, {})

    def is_mask(self, key: Key) -> bool:
        value, variable = self.variables.get(key), key[0]
        is_unsigned = isinstance(variable, Variable) and self.run.frame.code.variable_type(variable) is UNSIGNED
        return is_unsigned and value.value != 0 and is_current(value, self.flow.guards())

    def solve(self) -> None:
        flow, loop = self.flow, self.loop
        skip_rounds(self.run, self.strides, RoundCount(self.run.terms, BLOCK, BLOCK))
        first, outer_exits, rounds = len(flow.events), list(flow.exits), flow.rounds
        flow.rounds = (*rounds, Round(loop, 0, True))
        while True:
            del flow.events[first:]
            flow.exits, flow.alive = list(outer_exits), True
            self.run.memory.version += 1
            last = _Pass({key: self.widened(key) for key in self.memory.drifts}, len(self.run.memory.array_reads))
            last.heads |= self.memory.lost
            last.ends = self.variables.rolled_back(lambda: self.one_pass(last))  # noqa: B023
            if not self.learn_drifts(last) | self.learn_leavers(last):
                break
        flow.rounds = rounds
        self.finish(last)
        flow.exits = outer_exits + [exit_ for exit_ in last.exits if exit_.jump.target is not loop]
        flow.alive = not last.is_endless or any(exit_.jump.target is loop for exit_ in last.exits)

    def widened(self, key: Key) -> Term:
        terms, drifts, start = self.run.terms, self.memory.drifts[key], self.variables.get(key)

        def widen(value: Term, _: Term, at: Path) -> Term:
            if at and at not in drifts:
                return value
            drift = terms.symbol(*drifts.get(at, _STILL))
            if isinstance(value, Address) and not self.run.is_strict:  # as when two buffers swap
                return function(terms, self.loop, value, drift)
            return terms.blend([value, drift]) if isinstance(value, _NO_NUMBERS) else add(value, drift)

        if not isinstance(start, Record) and () in drifts:
            return widen(start, start, ())
        for at in drifts:
            if path := tuple(step for step in at if isinstance(step, str)):
                start = with_field(start, path, at_path(start, path))
        widened = combine(start, start, widen)
        if isinstance(widened, Record) and () in drifts:  # its other fields drift too
            return record(widen(widened.operands[0], start, ()), widened.fields)
        return widened

    def one_pass(self, this: _Pass) -> None:
        run, loop, flow = self.run, self.loop, self.flow
        depth, first, masks = len(flow.branches), len(flow.exits), self.masks - self.memory.stale_masks
        masks.difference_update(self.memory.lost)
        # Threads that left in an earlier round are missing from the whole of this one.
        missing = [
            Guard(truth(run.terms.blend([g.term])), g.kind, g.node, run.frame, g.condition, g.tests)
            for g in self.memory.leavers.values()
        ]
        for key in masks:
            this.heads[key] = Ballot(
                run.terms, WARP, WARP, (), (None, conjunction(run.terms, (*flow.guards(), *missing)))
            )
        for key, value in this.heads.items():
            self.variables.set(key, value)
        flow.open(loop, run.frame)
        flow.branches += missing
        if loop.kind != "do":
            this.test = test(run, loop)
            flow.branches.append(this.test)
        dead, flow.dead = flow.dead, flow.dead or (this.test is not None and this.test.term.value == 0)
        one_round(run, loop)
        flow.dead = dead
        if loop.kind == "do" and flow.alive:
            this.test = test(run, loop)
            flow.branches.append(this.test)
        this.lost_masks = {
            key for key in masks if flow.alive and not is_current(self.variables.get(key), flow.guards())
        }
        del flow.branches[depth:]
        this.exits = flow.exits[first:]
        self.variables.fold_journal()

    def learn_drifts(self, last: _Pass) -> bool:
        """Take in what a pass showed, and say whether any of it was news."""
        news, drifts = bool(last.lost_masks), self.memory.drifts
        self.memory.stale_masks |= last.lost_masks
        for key, end in last.ends.items():
            if key in self.memory.lost or key in self.strides or not self.is_carried(key):
                continue
            start = self.variables.values.get(key)
            if self.run.is_strict and Lost in (type(start), type(end)):
                news |= type(start) is not Lost
                last.heads[key] = self.memory.lost[key] = start if start and type(start) is Lost else end
                drifts.pop(key, None)
            elif end is not self.variables.get(key):
                is_new = key not in drifts
                if _lower(drifts.setdefault(key, {}), self.variables.get(key), end) or is_new:
                    news |= self.was_overrated(key, last)
                    last.heads[key] = self.widened(key)
        return news

    def learn_leavers(self, last: _Pass) -> bool:
        run, loop, leavers, news = self.run, self.loop, self.memory.leavers, False
        guards = [exit_.guard for exit_ in last.exits if exit_.guard]
        head_synchronizes = loop.condition is not None and run.survey.may_synchronize(
            run.frame.function, loop.condition
        )
        if last.test and (loop.kind == "do" or head_synchronizes):
            guards.append(last.test)
        for guard in guards:
            known = leavers.get(guard.node)
            proven, likely = (known.term.proven, known.term.likely) if known else (BLOCK, BLOCK)
            if guard.term.proven < proven or guard.term.likely < likely:
                term = run.terms.symbol(min(proven, guard.term.proven), min(likely, guard.term.likely))
                leavers[guard.node], news = (
                    Guard(term, guard.kind, guard.node, guard.frame, guard.condition, guard.tests),
                    True,
                )
        return news

    def was_overrated(self, key: Key, last: _Pass) -> bool:
        """The pass may have relied on a variable's first value. Of a merged array, only the spread can be read."""
        variable, end = key[0], last.ends[key]
        is_array = (
            isinstance(variable, Variable)
            and any(layer.kind == "[]" for layer in variable.type.layers[-1:])
            and variable.storage == "local"
        )
        if (
            self.run.is_strict
            or not is_array
            or isinstance(end, Record)
            or any(e.jump.target is not self.loop for e in last.exits)
        ):
            return True
        reads = (read for array, read in self.run.memory.array_reads[last.first_read :] if array == key)
        return any(read.proven > end.proven or read.likely > end.likely for read in reads)

    def is_carried(self, key: Key) -> bool:
        """It outlives a round."""
        holder, depth = key
        node: Node | None = holder if isinstance(holder, Node) else getattr(holder, "node", None)
        is_inner = (
            node is not None
            and self.loop.contains(node)
            and not (self.loop.setup and self.loop.setup in node.ancestors())
        )
        return depth < self.run.frame.depth or (depth == self.run.frame.depth and not is_inner)

    def moves(self, key: Key, last: _Pass) -> bool:
        """The pass changed it on some way through, so its value hangs on the round."""
        head = last.heads.get(key) or self.variables.get(key)
        return any(
            changes.get(key, head) is not head for changes in (last.ends, *(exit_.changes for exit_ in last.exits))
        )

    def changed_keys(self, last: _Pass, breaks: list[Exit]) -> list[Key]:
        on_the_way_out = [key for each in breaks for key in each.changes if self.is_carried(key)]
        return list(dict.fromkeys([*last.heads, *self.strides, *on_the_way_out]))

    def finish(self, last: _Pass) -> None:
        """After a loop, what it changed is only as uniform as the round in which threads left it."""
        terms, loop = self.run.terms, self.loop
        breaks = [exit_ for exit_ in last.exits if exit_.jump.target is loop]
        ways_out = [guard for guard in (last.test, *(exit_.guard for exit_ in breaks)) if guard]
        when = terms.blend(guard.term for guard in ways_out)
        cause = next((guard for guard in ways_out if guard.term.likely < BLOCK), None)
        keys = self.changed_keys(last, breaks)
        moving = {key for key in keys if self.moves(key, last)}
        for key in keys:
            if key in self.memory.lost:
                self.variables.set(key, self.memory.lost[key])
                continue
            value = self.on_leaving(key, last, breaks, when, key in moving)
            if cause and key in moving and isinstance(key[0], Variable):
                self.run.frame.causes.setdefault(key[0], []).append((loop, terms.zero, (cause,)))
            self.variables.set(key, value if cause or breaks else self.as_rounds_leave_it(key, value, last))
        for exit_ in last.exits:
            if exit_.jump.target is not loop:
                self.leave_in_any_round(exit_, moving, terms.blend([when, exit_.taken]))

    def leave_in_any_round(self, exit_: Exit, moving: set[Key], when: Term) -> None:
        for key in exit_.changes.keys() & moving:
            if type(value := exit_.changes[key]) is not Lost:
                exit_.changes[key] = blurred(value, when)
        if exit_.value and exit_.value.value is None and self.run.is_strict and when.proven < BLOCK:
            exit_.value = blurred(exit_.value, when)

    def on_leaving(self, key: Key, last: _Pass, breaks: list[Exit], when: Term, is_moving: bool) -> Term:
        value = head = last.heads.get(key) or self.variables.get(key)
        if breaks and last.is_endless and not self.run.is_strict:  # no thread leaves it at its head
            value = breaks[0].changes.get(key, head)
        for exit_ in breaks:
            value = choose(truth(when), exit_.changes.get(key, head), value)
        return (
            blurred(value, when, None if key in self.strides else self.variables.get(key))
            if when.proven < BLOCK and is_moving
            else value
        )

    def as_rounds_leave_it(self, key: Key, value: Term, last: _Pass) -> Term:
        """That it was divergent before the loop is no evidence, if every round leaves it uniform."""
        end = last.ends.get(key, value)
        if value.likely >= end.likely or isinstance(value, (Address, Record)):
            return value
        is_total = end.likely == WARP and is_same_in_all_warps(
            self.variables.get(key)
        )  # each warp folds the same cells
        return self.run.terms.symbol(value.proven, BLOCK if is_total else end.likely, end.by_warp)


def _lower(drifts: Drifts, start: Term, end: Term) -> bool:
    before = dict(drifts)

    def compare(first: Term, last: Term, at: Path) -> Term:
        is_number = not isinstance(first, _NO_NUMBERS)
        drift = subtract(last, first) if is_number else last
        if last is not first and (
            at or drift.proven < BLOCK or not is_number or isinstance(start, Record) or isinstance(end, Record)
        ):
            proven, likely, by_warp = drifts.get(at, _STILL)
            drifts[at] = (
                min(proven, drift.proven),
                min(likely, drift.likely),
                by_warp or not is_same_in_all_warps(drift),
            )
        return first

    combine(start, end, compare)
    return drifts != before


def generalize(run: Run, loop: Loop) -> None:
    _FixedPoint(run, loop).solve()
