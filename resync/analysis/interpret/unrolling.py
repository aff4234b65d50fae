"""Runs a loop round by round, to find witnesses."""

from __future__ import annotations

from bisect import bisect_left

from resync.analysis.events import Barrier, Gap, Round, WarpCall
from resync.analysis.interpret.rounds import blurred, one_round, skip_rounds, strides, test
from resync.analysis.interpret.run import Run
from resync.analysis.interpret.variables import Changes
from resync.analysis.symbolic.polynomials import values_of
from resync.analysis.symbolic.terms import BLOCK, RoundCount, Term
from resync.model.nodes import If, Loop, statements_in, variables_named
from resync.semantics.counters import written_by_name

_FIRST_ROUNDS, _SHORT_LOOP = 3, 8  # a counted loop longer than the second is sampled after the first
_LONGEST_SKIP = 1 << 16


class _Budget:
    """How much of a loop is run. Two rounds show a hazard across its back edge, and more only show rarer ones."""

    ROUNDS = (34, 12, 6, 3)  # by how deep the loop is nested
    UNKNOWN_ROUNDS = 2  # whose test has no known outcome
    LOOP_STEPS, RUN_STEPS, QUIET_STEPS = 150, 2500, 12  # statements

    def __init__(self, run: Run) -> None:
        self.run, self.first_step, self.first_event = run, run.steps, len(run.flow.events)
        self.rounds = self.ROUNDS[min(len(run.flow.rounds), len(self.ROUNDS) - 1)]

    @property
    def steps(self) -> int:
        return self.run.steps - self.first_step

    def is_spent(self, done: int, unknown: int) -> bool:
        is_costly = self.steps > self.LOOP_STEPS and done >= 2 - (self.run.steps > self.RUN_STEPS)
        is_quiet = done >= 2 and len(self.run.flow.events) == self.first_event and self.steps > self.QUIET_STEPS
        return unknown > self.UNKNOWN_ROUNDS or done >= self.rounds or is_costly or is_quiet


class _Unrolling:
    def __init__(self, run: Run, loop: Loop) -> None:
        self.run, self.loop, self.flow, self.budget = run, loop, run.flow, _Budget(run)
        self.outer = run.flow.rounds
        self.rounds: list[Round] = []
        self.tests: list[Term] = []
        self.is_whole = True

    def unroll(self) -> None:
        run, loop, flow, depth = self.run, self.loop, self.flow, len(self.flow.branches)
        flow.open(loop, run.frame)
        while flow.alive and self.starts_round():
            one_round(run, loop)
            if flow.alive and (
                len(self.rounds) == _FIRST_ROUNDS or (len(self.rounds) == _FIRST_ROUNDS + 1 and not self.is_whole)
            ):
                self.is_whole &= not self.fast_forward()
        if not self.is_whole and flow.alive and (run.is_thorough or self.touches_volatile()):
            self.any_rounds()
        has_leavers = len(flow.branches) > depth  # they go on, even if all the others return from a later round
        del flow.branches[depth:]
        flow.rounds, before = self.outer, dict(run.variables.journals[-1])
        flow.close(loop, run.frame)
        flow.alive |= has_leavers or not self.is_whole
        for each in self.rounds:
            each.is_sample = not self.is_whole
        if not self.is_whole or any(each.value is None for each in self.tests):
            when = run.terms.blend(self.tests)
            for key, value in before.items():
                run.variables.set(key, blurred(run.variables.get(key), when, value, keeps_stride=True))

    def starts_round(self) -> bool:
        loop, upcoming = self.loop, Round(self.loop, len(self.rounds))
        if loop.kind != "do":
            self.flow.rounds = (*self.outer, upcoming)
        if (self.rounds or loop.kind != "do") and not self.passes_test():
            return False
        self.rounds.append(upcoming)
        self.flow.rounds = (*self.outer, upcoming)
        return True

    def passes_test(self) -> bool:
        guard = test(self.run, self.loop)
        if guard.term.known and not (guard.term.value or any(values_of(guard.term))):
            return False
        self.tests.append(guard.term)
        unknown = sum(not each.known or not self.loop.condition for each in self.tests)
        is_spent = self.budget.is_spent(len(self.rounds), unknown)
        self.is_whole &= not unknown and not is_spent
        if is_spent and len(self.rounds) == 1 and self.has_barrier(self.budget.first_event):
            self.run.variables.rolled_back(self.up_to_a_barrier)
        if is_spent and not unknown:
            self.pass_over()
        if not is_spent and guard.term.value is None:
            self.flow.branches.append(guard)
        return not is_spent

    def has_barrier(self, first_event: int) -> bool:
        return any(isinstance(event, Barrier) for event in self.flow.events[first_event:])

    def up_to_a_barrier(self) -> None:
        """With no budget for a second round, its start still shows a buffer that is reused too early."""
        flow, exits, due = self.flow, list(self.flow.exits), len(self.run.frame.cleanups)
        for statement in (*filter(None, [self.loop.element]), *statements_in(self.loop.body)):
            first_event = len(flow.events)
            if flow.alive:
                self.run.execute(statement)
            if self.has_barrier(first_event):
                break
        flow.exits, flow.alive = exits, True
        del self.run.frame.cleanups[due:]

    def touches_volatile(self) -> bool:
        return "volatile" in self.run.frame.function.declaration.all_words

    def any_rounds(self) -> None:
        """Run two rounds of unknown number, for a guard on the counter that no sampled round has met."""
        run, loop = self.run, self.loop
        steps = strides(run, loop)
        tested = {variable for branch in loop.body.find(If) for variable in variables_named(branch.condition)}
        is_tested = any(key[0] in tested or any(map(loop.contains, tested)) for key in steps)
        if not run.is_thorough and (self.budget.steps > 4 * _Budget.LOOP_STEPS or not is_tested):
            return
        skip_rounds(run, steps, RoundCount(run.terms, BLOCK, BLOCK))
        if run.is_thorough:
            self.blur_others(steps)
        for number in range(2):
            if self.flow.alive:
                events = len(self.flow.events)
                self.flow.branches.append(test(run, loop))
                if not number:
                    del self.flow.events[events:]  # the last test has had no round after it
                self.flow.rounds = (*self.outer, Round(loop, number, is_sample=True, is_symbolic=True))
                one_round(run, loop)

    def fast_forward(self) -> bool:
        """In a long counted loop, skip to the middle, and the next time to the last round."""
        run, done = self.run, len(self.rounds)
        steps = strides(run, self.loop) if self.loop.condition else {}
        if not steps or (
            done == _FIRST_ROUNDS and not self.holds_after(steps, min(self.budget.rounds, _SHORT_LOOP) - done)
        ):
            return False
        left = bisect_left(range(_LONGEST_SKIP), True, key=lambda count: not self.holds_after(steps, count))
        if not 1 < left < _LONGEST_SKIP:
            return False
        self.pass_over()
        skip_rounds(run, steps, run.terms.constant(left // 2 if done == _FIRST_ROUNDS else left - 1))
        self.blur_others(steps)
        return True

    def blur_others(self, steps: Changes) -> None:
        """What the rounds that are skipped do to a variable with no stride is not known."""
        run = self.run
        for variable in written_by_name(run.frame.code, self.loop):
            if (key := (variable, run.frame.depth)) not in steps:
                run.variables.set(key, blurred(run.variables.get(key), run.terms.zero))

    def holds_after(self, steps: Changes, count: int) -> bool:
        run, events, tests = self.run, len(self.flow.events), list[Term]()

        def look_ahead() -> None:
            skip_rounds(run, steps, run.terms.constant(count))
            tests.append(test(run, self.loop).term)

        run.variables.rolled_back(look_ahead)
        del self.flow.events[events:]
        return bool(tests[0].value)

    def pass_over(self) -> None:
        """The rounds that are left out may order what comes before and after them."""
        events = self.flow.events[self.budget.first_event :]
        waits = any(isinstance(e, Barrier) or (isinstance(e, WarpCall) and e.primitive.orders) for e in events)
        if waits or self.run.copies.are_in_flight:
            self.flow.emit(Gap(self.loop, self.run.frame))


def unroll(run: Run, loop: Loop) -> None:
    _Unrolling(run, loop).unroll()
