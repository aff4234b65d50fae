"""Runs a loop to a fixed point, so that one pass stands for every round.

At the head of a loop, each variable that the loop changes stands for its first value plus a drift. A pass that finds
the drift less uniform than was thought lowers it and starts over. Spreads only fall, so that ends.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial

from resync.analysis.effects import reassigned_variables
from resync.analysis.events import Guard, LoopMemory, Round
from resync.analysis.geometry import WARP
from resync.analysis.lanes import parts
from resync.analysis.state import Changes, Exit
from resync.analysis.terms import BLOCK, Term
from resync.analysis.unrolling import Unrolling
from resync.analysis.values import Key, Region
from resync.model.nodes import Constant, Loop, Node, Opaque, Variable

_MAX_PASSES = 16
_NO_NUMBERS = ("undefined", "pointer", "address", "group", "lambda")


@dataclass(eq=False, repr=False)
class _Pass:
    """One run of a loop's body: the variables at its head and end, and the ways out."""

    heads: Changes
    first_read: int  # where its reads of local arrays begin
    ends: Changes = field(default_factory=dict)
    test: Guard | None = None
    exits: list[Exit] = field(default_factory=list)


class Loops(Unrolling):
    def loop(self, loop: Loop) -> None:
        if loop.setup:
            self.execute(loop.setup)
        runs_once = loop.kind == "do" and isinstance(loop.condition, Constant) and loop.condition.value == 0
        self.doubt_range(loop)
        if self.concrete or runs_once:
            self.unroll(loop)
        else:
            self.generalize(loop)

    def doubt_range(self, loop: Loop) -> None:
        """`for (int& each : cells)` may write to any of them."""
        elements = loop.setup.find(Variable) if loop.kind == "range" and loop.setup else []
        if isinstance(loop.condition, Opaque) and any(v.type.reference and not v.type.const for v in elements):
            self.let_go(loop.condition.mentions[0])

    def generalize(self, loop: Loop) -> None:
        strides = self.strides(loop)
        self.skip_rounds(strides, self.values.symbol(BLOCK, BLOCK, "round"))
        memory = self.frame.loops.setdefault(loop, LoopMemory())
        for variable in reassigned_variables(loop):
            key = (variable, self.frame.scope)
            if not loop.body.contains(variable) and key not in strides and self.get(key).op != "reference":
                memory.drifts.setdefault(key, {})
        first, outer_exits, rounds = len(self.events), list(self.exits), self.rounds
        self.rounds = (*rounds, Round(loop, 0, True))
        for _ in range(_MAX_PASSES):
            del self.events[first:]
            self.exits, self.alive = list(outer_exits), True
            self.memory_version += 1
            last = _Pass(
                {key: self.drifted(key, drifts) for key, drifts in memory.drifts.items()}, len(self.array_reads)
            )
            last.ends = self.rolled_back(partial(self.one_pass, loop, memory, last))
            if not self.learn(loop, memory, last, strides):
                break
        self.rounds = rounds
        self.finish(loop, last, strides)
        self.exits = outer_exits + [exit_ for exit_ in last.exits if exit_.jump.target is not loop]
        is_endless = not last.test or bool(last.test.term.value)
        self.alive = not is_endless or any(exit_.jump.target is loop for exit_ in last.exits)

    def drifted(self, key: Key, drifts: dict[tuple[object, ...], tuple[int, int]]) -> Term:
        values = self.values

        def widen(value: Term, _: Term, at: tuple[object, ...]) -> Term:
            if at and at not in drifts:
                return value
            drift = values.symbol(*drifts.get(at, (BLOCK, BLOCK)))
            return values.blend([value, drift]) if value.op in _NO_NUMBERS else values.add(value, drift)

        start = self.get(key)
        if start.op != "record" and () in drifts:
            return widen(start, start, ())
        for at in drifts:
            if path := tuple(step for step in at if isinstance(step, str)):
                start = values.with_field(start, path, self.read_path(start, path))
        return values.combine(start, start, widen)

    def one_pass(self, loop: Loop, memory: LoopMemory, this: _Pass) -> None:
        depth, first = len(self.branches), len(self.exits)
        for key, value in this.heads.items():
            self.set(key, value)
        self.open(loop)
        # Threads that left in an earlier round are missing from the whole of this one.
        for guard in memory.leavers.values():
            term = self.values.truth(self.values.blend([guard.term]))
            self.branches.append(Guard(term, guard.kind, guard.node, self.frame, guard.condition, guard.tests))
        if loop.kind != "do":
            this.test = self.test(loop)
            self.branches.append(this.test)
        dead, self.dead = self.dead, self.dead or (this.test is not None and this.test.term.value == 0)
        self.round(loop)
        self.dead = dead
        if loop.kind == "do" and self.alive:
            this.test = self.test(loop)
        del self.branches[depth:]
        this.exits = self.exits[first:]
        self.fold_journal()

    def learn(self, loop: Loop, memory: LoopMemory, last: _Pass, strides: Changes) -> bool:
        """Take in what a pass showed, and say whether any of it was news."""
        news = False
        for key, end in last.ends.items():
            if key not in strides and end is not self.get(key) and self.is_carried(key, loop):
                is_new = key not in memory.drifts
                if self.lower(memory.drifts.setdefault(key, {}), self.get(key), end) or is_new:
                    news |= self.was_overrated(key, loop, last)
                    last.heads[key] = self.drifted(key, memory.drifts[key])
            elif key in strides and (expected := self.if_led_astray(key, strides[key], last)):
                news |= self.lower(memory.drifts.setdefault(key, {}), expected, end)
        guards = [exit_.guard for exit_ in last.exits if exit_.guard]
        head_synchronizes = loop.condition is not None and self.survey.may_synchronize(
            self.frame.function, loop.condition
        )
        if last.test and (loop.kind == "do" or head_synchronizes):
            guards.append(last.test)
        for guard in guards:
            known = memory.leavers.get(guard.node)
            proven, likely = (known.term.proven, known.term.likely) if known else (BLOCK, BLOCK)
            if guard.term.proven < proven or guard.term.likely < likely:
                memory.leavers[guard.node], news = guard, True
        return news

    def if_led_astray(self, key: Key, stride: Term, last: _Pass) -> Term | None:
        """Where a counter should have ended up, if a helper or a lambda has moved it as well."""
        expected, end = self.arithmetic("+", last.heads.get(key) or self.get(key), stride), last.ends[key]
        return None if end is expected or any(part.op == "doubted" for part in parts(end)) else expected

    def was_overrated(self, key: Key, loop: Loop, last: _Pass) -> bool:
        """The pass may have relied on a variable's first value. Of a merged array, only the spread can be read."""
        array, end = key[0], last.ends[key]
        if not isinstance(array, Region) or array.slots or any(exit_.jump.target is not loop for exit_ in last.exits):
            return True
        reads = (read for region, read in self.array_reads[last.first_read :] if region is array)
        return any(read.proven > end.proven or read.likely > end.likely for read in reads)

    def lower(self, drifts: dict[tuple[object, ...], tuple[int, int]], start: Term, end: Term) -> bool:
        before = dict(drifts)

        def compare(first: Term, last: Term, at: tuple[object, ...]) -> Term:
            drift = last if first.op in _NO_NUMBERS else self.values.subtract(last, first)
            if last is not first and (at or drift.proven < BLOCK or first.op in _NO_NUMBERS):
                proven, likely = drifts.get(at, (BLOCK, BLOCK))
                drifts[at] = min(proven, drift.proven), min(likely, drift.likely)
            return first

        self.values.combine(start, end, compare)
        return drifts != before

    def is_carried(self, key: Key, loop: Loop) -> bool:
        """It outlives a round."""
        holder, depth = key
        if isinstance(holder, Region):
            variable = holder.variable
            assert variable
            is_live = any(frame.function.body in variable.ancestors() for frame in self.frame.chain())
            return is_live and loop.body not in variable.ancestors()
        is_inner = depth == self.frame.scope and isinstance(holder, Node) and loop.body.contains(holder)
        return depth <= self.frame.depth and not is_inner

    def moves(self, key: Key, last: _Pass) -> bool:
        """The pass changed it on some way through, so its value hangs on the round."""
        head = last.heads.get(key) or self.get(key)
        ends = (changes.get(key, head) for changes in (last.ends, *(exit_.changes for exit_ in last.exits)))
        return any(end is not head and self.values.differ(head, end) for end in ends)

    def finish(self, loop: Loop, last: _Pass, strides: Changes) -> None:
        """After a loop, what it changed is only as uniform as the round in which threads left it."""
        values = self.values
        breaks = [exit_ for exit_ in last.exits if exit_.jump.target is loop]
        ways_out = [guard for guard in (last.test, *(exit_.guard for exit_ in breaks)) if guard]
        when = values.blend(guard.term for guard in ways_out)
        cause = next((guard for guard in ways_out if guard.term.likely < BLOCK), None)
        changed = {key for exit_ in breaks for key in exit_.changes if self.is_carried(key, loop)}
        moving = {key for key in last.heads.keys() | strides.keys() | changed if self.moves(key, last)}
        for key in last.heads.keys() | strides.keys() | changed:
            value = head = last.heads.get(key) or self.get(key)
            for exit_ in breaks:
                value = values.choose(values.truth(when), exit_.changes.get(key, head), value)
            if when.proven < BLOCK and key in moving:
                value = self.blurred(value, when, None if key in strides else self.get(key))
            if cause and key in moving and isinstance(key[0], Variable):
                self.frame.causes.setdefault(key[0], []).append((loop, values.zero, (cause,)))
            end = last.ends.get(key, value)
            if not cause and not breaks and value.likely < end.likely and value.op not in ("pointer", "record"):
                # That it was divergent before the loop is no evidence, if every round leaves it uniform.
                is_total = end.likely == WARP and self.is_same_in_all_warps(
                    self.get(key)
                )  # each warp folds the same cells
                value = values.symbol(value.proven, BLOCK if is_total else end.likely)
            self.set(key, value)
        for exit_ in last.exits:
            if exit_.jump.target is not loop:  # it left in some unknown round
                for key in (last.heads.keys() | strides.keys()) & exit_.changes.keys() & moving:
                    exit_.changes[key] = self.blurred(exit_.changes[key], values.blend([when, exit_.taken]))
