"""Runs a loop round by round, to find witnesses."""

from __future__ import annotations

from bisect import bisect_left

from resync.analysis.effects import assigned_variables
from resync.analysis.events import Barrier, Gap, Round, WarpCall
from resync.analysis.rounds import Rounds
from resync.analysis.state import Changes
from resync.analysis.terms import BLOCK, Term
from resync.model.nodes import If, Loop, Name

_MAX_ROUNDS = (34, 12, 6, 3)  # by how deep the loop is nested
_UNKNOWN_ROUNDS = 2
_FIRST_ROUNDS, _SHORT_LOOP = 3, 8  # a counted loop longer than the second is sampled after the first
# A loop that has run this many statements stops after two rounds, or after one once the whole run has this many.
_LOOP_STEPS, _TRACE_STEPS = 150, 2500


class Unrolling(Rounds):
    def unroll(self, loop: Loop) -> None:
        outer, depth, first_event, first_step = self.rounds, len(self.branches), len(self.events), self.steps
        limit = _MAX_ROUNDS[min(len(outer), len(_MAX_ROUNDS) - 1)]
        rounds: list[Round] = []
        tests: list[Term] = []
        is_whole = True
        self.open(loop)
        while self.alive:
            upcoming = Round(loop, len(rounds))
            if loop.kind != "do":
                self.rounds = (*outer, upcoming)
            if rounds or loop.kind != "do":
                guard = self.test(loop)
                if guard.term.known and not (guard.term.value or any(self.values.values(guard.term))):
                    break
                tests.append(guard.term)
                unknown = sum(not test.known or not loop.condition for test in tests)
                is_costly = self.steps - first_step > _LOOP_STEPS and len(rounds) >= 2 - (self.steps > _TRACE_STEPS)
                is_quiet = len(rounds) >= 2 and len(self.events) == first_event and self.steps - first_step > 12
                is_whole &= not unknown
                if unknown > _UNKNOWN_ROUNDS or len(rounds) >= limit or is_costly or is_quiet:
                    is_whole = False
                    if not unknown:
                        self.pass_over(loop, first_event)
                    break
                if guard.term.value is None:
                    self.branches.append(guard)
            rounds.append(upcoming)
            self.rounds = (*outer, rounds[-1])
            self.round(loop)
            if self.alive and (len(rounds) == _FIRST_ROUNDS or (len(rounds) == _FIRST_ROUNDS + 1 and not is_whole)):
                is_whole &= not self.fast_forward(loop, len(rounds), min(limit, _SHORT_LOOP), first_event)
        if not is_whole and self.alive and "volatile" in self.frame.function.expansion.text:
            self.any_rounds(loop, outer, first_step)
        del self.branches[depth:]
        self.rounds, before = outer, dict(self.journals[-1])
        self.close(loop)
        for each in rounds:
            each.is_sample = not is_whole
        if not is_whole or any(test.value is None for test in tests):
            when = self.values.blend(tests)
            for key, value in before.items():
                self.set(key, self.blurred(self.get(key), when, value, keeps_stride=True))

    def any_rounds(self, loop: Loop, outer: tuple[Round, ...], first_step: int) -> None:
        """Run two rounds of unknown number, for a guard on the counter that no sampled round has met."""
        strides = self.strides(loop)
        tested = {name.variable for branch in loop.body.find(If) for name in branch.condition.find(Name)}
        if self.steps - first_step > _LOOP_STEPS * 4 or not any(
            key[0] in tested or any(v and loop.contains(v) for v in tested) for key in strides
        ):
            return
        self.skip_rounds(strides, self.values.symbol(BLOCK, BLOCK, "round"))
        for number in range(2):
            if self.alive:
                self.branches.append(self.test(loop))
                self.rounds = (*outer, Round(loop, number, is_sample=True, is_symbolic=True))
                self.round(loop)

    def fast_forward(self, loop: Loop, done: int, short: int, first_event: int) -> bool:
        """In a long counted loop, skip to the middle, and the next time to the last round."""
        strides = self.strides(loop) if loop.condition else {}
        if not strides or (done == _FIRST_ROUNDS and not self.holds_after(loop, strides, short - done)):
            return False
        counts = range(1 << 16)
        left = bisect_left(counts, True, key=lambda count: not self.holds_after(loop, strides, count))
        if not 1 < left < len(counts):
            return False
        self.pass_over(loop, first_event)
        self.skip_rounds(strides, self.values.constant(left // 2 if done == _FIRST_ROUNDS else left - 1))
        for variable in assigned_variables(loop):
            if (key := (variable, self.frame.scope)) not in strides and self.get(key).op != "reference":
                self.set(key, self.blurred(self.get(key), self.values.zero))
        return True

    def holds_after(self, loop: Loop, strides: Changes, count: int) -> bool:
        events, tests = len(self.events), list[Term]()

        def look_ahead() -> None:
            self.skip_rounds(strides, self.values.constant(count))
            tests.append(self.test(loop).term)

        self.rolled_back(look_ahead)
        del self.events[events:]
        return bool(tests[0].value)

    def pass_over(self, loop: Loop, first_event: int) -> None:
        """The rounds that are left out may order what comes before and after them."""
        events = self.events[first_event:]
        if any(isinstance(e, Barrier) or (isinstance(e, WarpCall) and e.orders_memory) for e in events):
            self.emit(Gap(loop, self.frame))
