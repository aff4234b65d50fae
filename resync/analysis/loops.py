"""Runs loops: to a fixed point for uniformity, or round by round for witnesses.

At the head of a loop, each variable that the loop changes stands for its first value plus a drift. A pass that finds
the drift less uniform than was thought lowers it and starts over. Spreads only fall, so that ends.
"""

from __future__ import annotations

from resync.analysis.calls import Calls
from resync.analysis.effects import assigned_variables, counters
from resync.analysis.events import Barrier, Decision, Gap, Guard, Round, WarpCall
from resync.analysis.state import Changes, Exit
from resync.analysis.terms import BLOCK, Term
from resync.analysis.values import Key
from resync.model.nodes import Jump, Loop

_MAX_PASSES = 12
_UNROLLED_ROUNDS = (34, 12, 6, 3)  # by how deep the loop is nested
_UNKNOWN_ROUNDS = 2


class Loops(Calls):
    def loop(self, loop: Loop) -> None:
        if loop.setup:
            self.execute(loop.setup)
        runs_once = loop.kind == "do" and getattr(loop.condition, "value", None) == 0
        if self.concrete or runs_once:
            self.unroll(loop)
        else:
            self.generalize(loop)

    def test(self, loop: Loop) -> Guard:
        if not loop.condition:
            return Guard(self.values.one, "loop", loop, self.frame)
        self.polling = True
        guard = self.decide(loop, loop.condition, "loop")
        self.polling = False
        if loop.kind == "range":  # the count is the container's size, whatever it holds
            guard.term = self.values.truth(self.values.symbol(BLOCK if self.is_array(loop) else 1, BLOCK))
            if isinstance(self.events[-1] if self.events else None, Decision):
                self.events[-1].term = guard.term  # type: ignore[attr-defined]
        return guard

    def is_array(self, loop: Loop) -> bool:
        ranged = loop.condition.children()[0] if loop.condition else None
        type_ = self.type_of(ranged) if ranged else None  # type: ignore[arg-type]
        return bool(type_ and type_.is_array)

    def round(self, loop: Loop) -> None:
        self.open(loop, continues=True)
        self.execute(loop.body)
        self.close(loop, continues=True)
        if self.alive and loop.step:
            self.evaluate(loop.step)

    def strides(self, loop: Loop) -> dict[Key, Term]:
        found = {}
        for variable, update in counters(loop).items():
            key = (variable, self.frame.scope)
            if self.get(key).op not in ("reference", "record", "undefined") and variable.type.name not in (
                "float",
                "double",
            ):
                step = self.evaluate(update.value) if update.value else self.values.one
                found[key] = step if update.operator == "+" else self.values.subtract(self.values.zero, step)
        return found

    def skip_rounds(self, strides: dict[Key, Term], count: Term) -> None:
        for key, stride in strides.items():
            self.set(key, self.arithmetic("+", self.get(key), self.values.multiply(count, stride)))

    def generalize(self, loop: Loop) -> None:
        values, memo = self.values, self.frame.memo
        strides = self.strides(loop)
        self.skip_rounds(strides, values.symbol(BLOCK, BLOCK, "round"))
        changing = {
            (v, self.frame.scope) for v in assigned_variables(loop) if not loop.body.contains(v)
        } - strides.keys()
        changing = {key for key in changing if self.get(key).op != "reference"}
        first, outer_exits, rounds = len(self.events), list(self.exits), self.rounds
        self.rounds = (*rounds, Round(loop, 0, True))
        for _ in range(_MAX_PASSES):
            del self.events[first:]
            self.exits, self.alive = list(outer_exits), True
            self.memory_version += 1
            heads = {key: self.drifted(loop, key) for key in changing}
            leavers: list[Exit] = []
            tests: list[Guard] = []
            ends = self.rolled_back(lambda: self.one_pass(loop, heads, tests, leavers))  # noqa: B023
            learnt = dict(memo)
            for key, value in ends.items():
                if (
                    key not in strides
                    and self.is_carried(key, loop)
                    and (key in changing or value is not self.get(key))
                ):
                    self.note_drift(loop, key, value)
                    learnt = learnt if key in changing else {}
                    changing.add(key)
            for exit_ in leavers:
                if exit_.guard and exit_.taken.proven < BLOCK:
                    _lower(memo, (loop, exit_.jump), exit_.guard.term)
                    self.jump_tests[exit_.jump] = exit_.guard.tests
            if learnt == memo and (learnt or changing == heads.keys()):
                break
        self.rounds, self.alive = rounds, True
        self.finish(loop, heads, tests, leavers, strides)
        self.exits = outer_exits + [exit_ for exit_ in leavers if exit_.jump.target is not loop]
        if all(test.term.value for test in tests) and not any(exit_.jump.target is loop for exit_ in leavers):
            self.alive = False

    def is_carried(self, key: Key, loop: Loop) -> bool:
        holder, depth = key
        if depth > self.frame.depth or (depth == self.frame.scope and hasattr(holder, "start") and loop.body.contains(holder)):  # type: ignore[arg-type]
            return False
        variable = getattr(holder, "variable", None)  # a local array
        return not (variable and variable.parent and loop in variable.ancestors() and loop.body.contains(variable))

    def drifted(self, loop: Loop, key: Key) -> Term:
        def widen(value: Term, _: Term, at: tuple[object, ...]) -> Term:
            known = self.frame.memo.get((loop, key, at))
            if at and not known:
                return value
            drift = self.values.symbol(*(known or (BLOCK, BLOCK)))
            return (
                self.values.blend([value, drift])
                if value.op in ("undefined", "pointer", "address")
                else self.values.add(value, drift)
            )

        start = self.get(key)
        if start.op != "record" and (loop, key, ()) in self.frame.memo:
            return widen(start, start, ())
        fields = {
            at[0]: self.values.field(start, at[0])
            for l, k, at in self.memo_keys()
            if l is loop and k == key and at and isinstance(at[0], str)
        }
        start = self.values.record(start, fields) if fields and start.op != "record" else start
        return self.values.combine(start, start, widen)

    def memo_keys(self) -> list[tuple[object, object, tuple[object, ...]]]:
        return [key for key in self.frame.memo if len(key) == 3]

    def note_drift(self, loop: Loop, key: Key, end: Term) -> None:
        def compare(start: Term, value: Term, at: tuple[object, ...]) -> Term:
            if value is not start:
                plain = start.op not in ("undefined", "pointer", "address")
                _lower(
                    self.frame.memo,
                    (loop, key, at),
                    self.values.subtract(value, start) if plain else value,
                    default=not at,
                )
            return start

        self.values.combine(self.get(key), end, compare)

    def one_pass(self, loop: Loop, heads: Changes, tests: list[Guard], leavers: list[Exit]) -> None:
        values, depth, first = self.values, len(self.branches), len(self.exits)
        for key, value in heads.items():
            self.set(key, value)
        self.open(loop)
        # Threads that left in an earlier round are missing from the whole of this one.
        for memo_key, spread in list(self.frame.memo.items()):
            if len(memo_key) == 2 and memo_key[0] is loop:
                cause = memo_key[1]
                term = values.truth(values.symbol(*spread))
                if isinstance(cause, Jump):
                    guard = Guard(term, cause.kind, cause, self.frame, tests=self.jump_tests[cause])
                else:
                    guard = Guard(term, "loop", loop, self.frame, loop.condition)
                self.branches.append(guard)
        if loop.kind != "do":
            tests.append(self.test(loop))
            self.branches.append(tests[0])
        dead, self.dead = self.dead, self.dead or any(test.term.value == 0 for test in tests)
        self.round(loop)
        self.dead = dead
        if loop.kind == "do" and self.alive:
            tests.append(self.test(loop))
        if tests and tests[0].term.proven < BLOCK:
            (
                _lower(self.frame.memo, (loop, loop), tests[0].term)
                if loop.kind == "do" or self.survey.may_synchronize(self.frame.function, loop.condition or loop)
                else None
            )
        del self.branches[depth:]
        leavers += self.exits[first:]
        journal = self.journals.pop()
        for key, value in journal.items():
            self.journals[-1].setdefault(key, value)

    def finish(
        self, loop: Loop, heads: Changes, tests: list[Guard], leavers: list[Exit], strides: dict[Key, Term]
    ) -> None:
        """After a loop, what it changed is only as uniform as the round in which threads left it."""
        breaks = [exit_ for exit_ in leavers if exit_.jump.target is loop]
        when = self.values.blend([*(test.term for test in tests), *(exit_.taken for exit_ in breaks)])
        keys = {key for exit_ in breaks for key in exit_.changes if self.is_carried(key, loop)}
        cause = next((g for g in (*tests, *(e.guard for e in breaks)) if g and g.term.likely < BLOCK), None)
        for key in heads.keys() | strides.keys() | keys:
            value = before = heads.get(key) or self.get(key)
            for exit_ in breaks:
                value = self.values.choose(self.values.truth(when), exit_.changes.get(key, before), value)
            if when.proven < BLOCK:
                value = self.blurred(value, when, None if key in strides else self.get(key))
                if cause and hasattr(key[0], "uses"):
                    self.frame.causes.setdefault(key[0], []).append((loop, self.values.zero, cause))  # type: ignore[arg-type]
            self.set(key, value)
        for exit_ in leavers:  # whoever left for further away did so in some round, and so may have changed anything
            if exit_.jump.target is not loop:
                exit_.changes = {
                    key: self.blurred(value, when, None) if key in heads or key in strides else value
                    for key, value in exit_.changes.items()
                }

    def blurred(self, value: Term, by: Term, unless: Term | None) -> Term:
        """The value plus something as uniform as `by`, in each part that differs from `unless`."""

        def blur(part: Term, other: Term, _: object) -> Term:
            return part if unless and part is other else self.values.add(part, self.values.blend([by]))

        return self.values.combine(value, unless or value, blur)

    def unroll(self, loop: Loop) -> None:
        values, outer, depth = self.values, self.rounds, len(self.branches)
        limit = _UNROLLED_ROUNDS[min(len(outer), len(_UNROLLED_ROUNDS) - 1)]
        first, rounds, unknown, complete = len(self.events), [], 0, False
        conditions: list[Term] = []
        self.open(loop)
        while self.alive:
            if rounds or loop.kind != "do":
                guard = self.test(loop)
                if guard.term.value == 0 or (guard.term.known and not any(values.values(guard.term))):
                    complete = not unknown
                    break
                conditions.append(guard.term)
                unknown += not guard.term.known or (guard.term.value is not None and loop.condition is None)
                is_quiet = len(rounds) >= 2 and len(self.events) == first and loop.end - loop.start > 100
                if unknown > _UNKNOWN_ROUNDS or len(rounds) >= limit or is_quiet:
                    if not unknown:
                        self.pass_over(loop, first)
                    break
                if guard.term.value is None:
                    self.branches.append(guard)
            self.rounds = (*outer, Round(loop, len(rounds)))
            rounds.append(self.rounds[-1])
            self.round(loop)
            self.fast_forward(loop, rounds, limit, first)
        else:
            complete = not unknown
        del self.branches[depth:]
        self.rounds = outer
        changed = dict(self.journals[-1])
        self.close(loop)
        for each in rounds:
            each.is_sample |= not complete
        if not complete or any(term.value is None for term in conditions):
            when = values.blend(conditions)
            for key, before in changed.items():
                self.set(key, self.blurred(self.get(key), when, before))

    def fast_forward(self, loop: Loop, rounds: list[Round], limit: int, first: int) -> None:
        """Of a long counted loop, run the first rounds, one in the middle, and the last."""
        if len(rounds) not in (3, 4) or not self.alive or not loop.condition or not (strides := self.strides(loop)):
            return
        if len(rounds) == 4 and not rounds[0].is_sample:
            return
        events = len(self.events)

        def holds_after(count: int) -> bool:
            results: list[Term] = []
            self.rolled_back(lambda: (self.skip_rounds(strides, self.values.constant(count)), results.append(self.test(loop).term)))  # type: ignore[func-returns-value]
            return bool(results[0].value)

        low, high = 0, 1 << 16
        if (len(rounds) == 4 or holds_after(min(limit, 8) - 3)) and not holds_after(high):
            while high - low > 1:
                low, high = ((low + high) // 2, high) if holds_after((low + high) // 2) else (low, (low + high) // 2)
        del self.events[events:]
        if low:
            for each in rounds:
                each.is_sample = True
            self.pass_over(loop, first)
            self.skip_rounds(strides, self.values.constant(low // 2 if len(rounds) == 3 else low))
            for variable in assigned_variables(loop):
                if (key := (variable, self.frame.scope)) not in strides and self.get(key).op != "reference":
                    self.set(key, self.blurred(self.get(key), self.values.zero, None))
        elif rounds[0].is_sample:
            rounds[-1].is_sample = True

    def pass_over(self, loop: Loop, first: int) -> None:
        """The rounds that are left out may order what comes before and after them."""
        if any(isinstance(e, Barrier) or (isinstance(e, WarpCall) and e.orders_memory) for e in self.events[first:]):
            self.emit(Gap(loop, self.frame))


def _lower(memo: dict[object, tuple[int, int]], key: object, term: Term, default: bool = False) -> None:
    """Record that something is no more uniform than a term. With `default`, full uniformity goes without saying."""
    proven, likely = memo.get(key, (BLOCK, BLOCK))
    if not default or term.proven < BLOCK or term.op == "pointer":
        memo[key] = (min(proven, term.proven), min(likely, term.likely))
