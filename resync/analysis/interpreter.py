"""Runs a kernel, or a function with no caller, on symbols.

A value is divergent if it comes from `threadIdx`, a lane or warp register, an atomic, a load at a divergent address or
a polled `volatile`, or if it is chosen by a divergent branch or left by a loop with a divergent exit:

    int edge = 0;
    if (threadIdx.x == 0) edge = 1;   // only constants are assigned, yet `edge` is divergent
"""

from __future__ import annotations

from resync.analysis.events import Frame, Guard, Trace
from resync.analysis.loops import Loops
from resync.analysis.state import Visits
from resync.analysis.terms import BLOCK, Term
from resync.analysis.values import Local, Values
from resync.model.calls import fitting
from resync.model.functions import Function
from resync.model.nodes import (
    Block,
    Braces,
    Case,
    Declare,
    Evaluate,
    If,
    Jump,
    Label,
    Lambda,
    Loop,
    Statement,
    Switch,
    Type,
    Variable,
)
from resync.model.survey import Survey
from resync.syntax.outline import Declaration


def run(
    survey: Survey, entry: Function, values: Values, settings: dict[str, int], unroll_until: int | None, visits: Visits
) -> tuple[Trace, dict[Declaration, str]]:
    """The trace, and the callees that could not be read."""
    frame = Frame(entry, survey.names(entry.declaration.unit))
    frame.settings = {name: values.constant(value) for name, value in settings.items()}
    interpreter = Interpreter(survey, values, frame, concrete=unroll_until is not None)
    interpreter.visits, interpreter.horizon = visits, unroll_until
    interpreter.start()
    return Trace(entry, values, interpreter.events), interpreter.unread


class Interpreter(Loops):
    horizon: int | None = None  # the offset in the entry past which nothing is of interest

    def start(self) -> None:
        frame, function = self.frame, self.frame.function
        if owner := frame.names.owner(function.declaration):
            frame.this = Local(("this", 0))
            self.set(frame.this.key, self.values.symbol(1, BLOCK))
            constructors = [d for d in owner.functions if d.has_body and d.head and d.head.name == owner.name]
            if function.name != owner.name and constructors and (constructor := self.readable(constructors[-1])):
                # Members such as a lane number are set there.
                self.enter(constructor, frame.this, None, [(self.unknown_argument(p, False), None) for p in constructor.parameters], function.body)  # type: ignore[arg-type]
                self.events.clear()
        arguments = [
            (self.unknown_argument(parameter, function.head.is_kernel), None) for parameter in function.parameters
        ]
        self.run_frame(frame, function.parameters, function.body, arguments)
        called = {id(getattr(event, "callee", frame).closure) for event in self.events}
        for closure in function.body.find(Lambda):
            if id(closure) not in called and self.survey.may_synchronize(function, closure):
                self.call_unseen_lambda(self.lambda_(closure), closure)  # type: ignore[arg-type]

    def execute(self, statement: Statement) -> None:
        self.tick()
        match statement:
            case Evaluate():
                self.locate(statement.expression)
            case Declare():
                for variable in statement.variables:
                    self.declare(variable)
            case Block():
                self.sequence(statement.statements)
            case If():
                if statement.setup:
                    self.execute(statement.setup)
                then, otherwise = statement.then, statement.otherwise
                guard = self.decide(statement, statement.condition)
                self.fork(
                    guard,
                    (then, lambda: self.execute(then)),
                    (otherwise, lambda: self.execute(otherwise) if otherwise else None),
                )
            case Loop():
                self.loop(statement)
            case Switch():
                self.switch(statement)
            case Jump():
                self.jump(statement)

    def sequence(self, statements: list[Statement]) -> None:
        for index, statement in enumerate(statements):
            if self.horizon and statement.start > self.horizon and not (self.frame.depth or self.rounds):
                return
            if isinstance(statement, Label):
                self.label(statement)
            elif self.alive:
                self.execute(statement)
            elif not self.concrete and not any(isinstance(later, Label) for later in statements[index:]):
                self.search_unreachable(statements[index:])
                return

    def search_unreachable(self, statements: list[Statement]) -> None:
        """What a constant rules out here may run elsewhere, and its warp calls must compile."""
        if any(self.survey.may_synchronize(self.frame.function, statement) for statement in statements):
            dead, exits, self.dead, self.alive = self.dead, self.exits, True, True
            self.exits = [exit_ for exit_ in exits if exit_.taken.value is None]
            self.arm(Guard(self.values.one, "branch", statements[0], self.frame), lambda: self.sequence(statements))
            self.dead, self.exits, self.alive = dead, exits, False

    def label(self, label: Label) -> None:
        mark = self.marks[
            self.frame.closure.body if self.frame.closure else self.frame.function.body, False, self.frame.depth
        ]
        before = {key: value for journal in reversed(self.journals[mark.journals :]) for key, value in journal.items()}
        self.rejoin(lambda jump: jump.target is label, before)
        self.frame.labels[label] = len(self.events)

    def jump(self, jump: Jump) -> None:
        value: Term | None = None
        if jump.value:
            returns = Type.read("auto" if self.frame.closure else self.frame.function.head.returns)
            place = (
                self.locate(jump.value) if returns.reference else self.converted(jump.value, self.canonical(returns))
            )
            value = place if isinstance(place, Term) else self.values.make("reference", (place,), ())
        self.note(jump, self.values.blend(guard.term for guard in self.guards() if guard.frame is self.frame))
        if jump.kind == "goto" and jump.target in self.frame.labels:
            self.repeat(jump)
        else:
            self.leave(jump, value)

    def repeat(self, jump: Jump) -> None:
        """A backward goto: what lies between it and its label runs again in the threads that take it."""
        assert jump.target
        tests = [g for g in self.branches if g.frame is self.frame and not g.node.contains(jump.target)]
        _, guard = self.staying(jump, tests)
        for event in self.events[self.frame.labels[jump.target] :]:
            event.guards = (*event.guards, guard)
        for key in [key for key in self.variables if isinstance(key[0], Variable) and key[1] == self.frame.scope]:
            if self.get(key).op != "reference" and any(jump.target.start < use.start < jump.start for use in key[0].uses):  # type: ignore[attr-defined]
                self.variables[key] = self.blurred(self.get(key), guard.term) if self.is_assigned_between(key[0], jump) else self.get(key)  # type: ignore[arg-type]

    def is_assigned_between(self, variable: Variable, jump: Jump) -> bool:
        assert jump.target
        return any(
            jump.target.start < use.start < jump.start and getattr(use.parent, "target", None) is use
            for use in variable.uses
        )

    def declare(self, variable: Variable) -> None:
        key, initializer = (variable, self.frame.scope), variable.value
        type_, values = self.canonical(variable.type), self.values
        if variable.storage in ("shared", "static") or (type_.is_array and not type_.reference):
            start = self.allocation(variable, type_)
            if start.region.space == "local":
                self.set((start.region, 0), self.evaluate(initializer) if initializer else self.undefined)
            self.set(key, self.array(start, type_) if type_.is_array else values.make("reference", (start,), ()))
        elif initializer and type_.reference:
            place = self.locate(
                initializer.items[0] if isinstance(initializer, Braces) and initializer.items else initializer
            )
            self.set(key, place if isinstance(place, Term) else values.make("reference", (place,), ()))
        elif initializer:
            value = self.converted(initializer, type_)
            if variable.storage == "constant" and value.value is None:
                value = self.setting(variable)
            self.set(key, self.undefined)
            self.store(Local(key), value, variable)
        elif variable.storage == "constant":
            self.set(key, self.setting(variable))
        elif type_.is_value and self.has_default_constructor(type_):
            self.set(key, self.construct(type_, [], variable))  # type: ignore[arg-type]
        else:
            self.set(key, self.undefined)

    def has_default_constructor(self, type_: Type) -> bool:
        names = self.frame.names
        constructors = names.functions(type_.name)
        return bool(
            constructors and names.classes(type_.name) and fitting(names, constructors, [], self.frame.function, {})
        )

    def switch(self, switch: Switch) -> None:
        values = self.values
        subject = self.evaluate(switch.condition)
        self.note(switch.condition, subject)
        matches = {
            case: [values.binary("==", subject, self.evaluate(label)) for label in case.labels] for case in switch.cases
        }
        unmatched = values.one
        for match_ in (each for listed in matches.values() for each in listed):
            unmatched = values.both(unmatched, values.negate(match_))
        self.open(switch)
        falling = values.zero
        for case in switch.cases:
            entered = values.either(falling, unmatched) if case.is_default else falling
            for match_ in matches[case]:
                entered = values.either(entered, match_)
            falling = entered if self.case(switch, case, entered) else values.zero
        self.close(switch)

    def case(self, switch: Switch, case: Case, entered: Term) -> bool:
        """Run one case, and say whether it falls through."""
        falls = [False]
        ends_in_break = (
            bool(case.statements) and isinstance(last := case.statements[-1], Jump) and last.target is switch
        )

        def body() -> None:
            self.sequence(case.statements[: len(case.statements) - ends_in_break])
            falls[0] = self.alive and not ends_in_break

        if self.alive:
            self.fork(
                Guard(entered, "branch", switch, self.frame, switch.condition), (case, body), (None, lambda: None)
            )
        return falls[0]
