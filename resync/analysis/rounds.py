"""The parts of a loop, for the two ways of running one."""

from __future__ import annotations

from resync.analysis.effects import counters
from resync.analysis.events import Guard
from resync.analysis.geometry import WARP
from resync.analysis.objects import Objects
from resync.analysis.state import Changes
from resync.analysis.terms import BLOCK, Term
from resync.model.nodes import Call, Expr, Loop, Type


class Rounds(Objects):
    def test(self, loop: Loop) -> Guard:
        values, condition = self.values, loop.condition
        if not condition:
            return Guard(values.one, "loop", loop, self.frame)
        if loop.kind == "range":  # the count is the container's size, whatever it holds
            types = [self.type_of(ranged) for ranged in condition.children() if isinstance(ranged, Expr)]
            proven = BLOCK if all(type_ and type_.is_array for type_ in types) else 1
            term = values.truth(
                values.symbol(proven, 1 if proven == 1 and self.is_strided(condition, types) else BLOCK)
            )
            self.note(condition, term)
            return Guard(term, "loop", loop, self.frame, condition)
        self.polling = True
        guard = self.decide(loop, condition, "loop")
        self.polling = False
        return guard

    def is_strided(self, range_: Expr, types: list[Type | None]) -> bool:
        """A range that starts at the thread's index, in its `begin` or in the function that makes it."""
        names = self.frame.names
        makers = [maker for call in range_.find(Call) for maker in names.functions(call.name)]
        scopes = [scope for type_ in types if type_ for scope in names.classes(type_.name)]
        beginnings = [member for scope in scopes for member in scope.functions if member.name in ("begin", scope.name)]
        return not self.survey.using_threads.isdisjoint((*makers, *beginnings))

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

    def blurred(self, value: Term, by: Term, unless: Term | None = None, keeps_stride: bool = False) -> Term:
        """The value plus something as uniform as `by`, in each part that differs from `unless`.

        With `keeps_stride`, a difference of whole warps stays one.
        """
        values = self.values

        def blur(part: Term, other: Term, _: object) -> Term:
            if unless and part is other:
                return part
            stride = values.alignment(values.subtract(part, other), guess=False) if keeps_stride else 1
            return values.add(part, values.multiply(values.blend([by]), values.constant(1 if stride % WARP else WARP)))

        return self.values.combine(value, unless or value, blur)
