"""The parts of a loop, for the two ways of running one."""

from __future__ import annotations

from resync.analysis.effects import counters
from resync.analysis.events import Guard
from resync.analysis.objects import Objects
from resync.analysis.state import Changes
from resync.analysis.terms import BLOCK, Term
from resync.model.nodes import Expr, Loop


class Rounds(Objects):
    def test(self, loop: Loop) -> Guard:
        values, condition = self.values, loop.condition
        if not condition:
            return Guard(values.one, "loop", loop, self.frame)
        if loop.kind == "range":  # the count is the container's size, whatever it holds
            types = [self.type_of(ranged) for ranged in condition.children() if isinstance(ranged, Expr)]
            term = values.truth(values.symbol(BLOCK if all(type_ and type_.is_array for type_ in types) else 1, BLOCK))
            self.note(condition, term)
            return Guard(term, "loop", loop, self.frame, condition)
        self.polling = True
        guard = self.decide(loop, condition, "loop")
        self.polling = False
        return guard

    def round(self, loop: Loop) -> None:
        self.open(loop, continues=True)
        self.execute(loop.body)
        self.close(loop, continues=True)
        if self.alive and loop.step:
            self.evaluate(loop.step)

    def strides(self, loop: Loop) -> Changes:
        """What each round adds to each of the loop's counters."""
        found: Changes = {}
        for variable, update in counters(loop).items():
            key = (variable, self.frame.scope)
            is_integer = variable.type.pointers or variable.type.name not in ("float", "double")
            if is_integer and self.get(key).op not in ("reference", "record", "undefined"):
                step = self.evaluate(update.value) if update.value else self.values.one
                found[key] = step if update.operator == "+" else self.values.subtract(self.values.zero, step)
        return found

    def skip_rounds(self, strides: Changes, count: Term) -> None:
        for key, stride in strides.items():
            self.set(key, self.arithmetic("+", self.get(key), self.values.multiply(count, stride)))

    def blurred(self, value: Term, by: Term, unless: Term | None = None) -> Term:
        """The value plus something as uniform as `by`, in each part that differs from `unless`."""

        def blur(part: Term, other: Term, _: object) -> Term:
            return part if unless and part is other else self.values.add(part, self.values.blend([by]))

        return self.values.combine(value, unless or value, blur)
