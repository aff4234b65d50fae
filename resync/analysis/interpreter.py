"""Runs a kernel, or a function with no caller, on symbols.

A value is divergent if it comes from `threadIdx`, a lane or warp register, an atomic, a load at a divergent address or
a polled `volatile`, or if it is chosen by a divergent branch or left by a loop with a divergent exit:

    int edge = 0;
    if (threadIdx.x == 0) edge = 1;   // only constants are assigned, yet `edge` is divergent
"""

from __future__ import annotations

from resync.analysis.effects import streamed
from resync.analysis.events import Entered, Frame, Guard, Trace
from resync.analysis.frames import Argument
from resync.analysis.intrinsics import SOME_LANES, WHOLE_BLOCK
from resync.analysis.loops import Loops
from resync.analysis.state import Visits
from resync.analysis.terms import BLOCK, Term
from resync.analysis.values import Local, Place, Values
from resync.model.functions import Function
from resync.model.names import is_scalar
from resync.model.nodes import (
    Assign,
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
    root_variable,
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
        self.share_memo(frame)
        if owner := frame.names.owner(function.declaration):
            frame.this = Local(("this", 0))
            self.set(frame.this.key, self.values.symbol(1, BLOCK))
            constructors = [member for member in owner.functions if member.has_body and member.name == owner.name]
            if function.name != owner.name and constructors and (constructor := self.readable(constructors[-1])):
                # Members such as a lane number are set there.
                self.enter(constructor, frame.this, None, self.unknown_arguments(constructor), function.body)
                self.events.clear()
        self.run_frame(frame, function.parameters, function.body, self.unknown_arguments(function))
        called = {event.callee.closure for event in self.events if isinstance(event, Entered)}
        for closure in function.body.find(Lambda) if not self.concrete else ():
            if closure not in called and self.survey.may_synchronize(function, closure):
                self.call_unseen_lambda(self.lambda_(closure), closure)

    def unknown_arguments(self, function: Function) -> list[Argument]:
        return [(self.unknown(parameter, function.head.is_kernel), None) for parameter in function.parameters]

    def unknown(self, parameter: Variable, is_of_kernel: bool) -> Place | Term:
        type_ = self.canonical(parameter.type)
        if type_.name in ("thread_block", "thread_group", "thread_block_tile", "coalesced_group"):
            size = self.template_value(type_.arguments[0]).value if type_.arguments else None
            return self.group(WHOLE_BLOCK if type_.name == "thread_block" else size or SOME_LANES)
        value = self.values.symbol(BLOCK if is_of_kernel else 1, BLOCK, "parameter")
        if type_.is_value and (not type_.reference or type_.const or (is_scalar(type_) and not type_.volatile)):
            return value
        place = self.pointee(value, parameter.name)
        return place if type_.is_value else self.values.address(place)

    def execute(self, statement: Statement) -> None:
        self.tick()
        match statement:
            case Evaluate():
                self.locate(statement.expression)
                for operand in streamed(statement):
                    self.let_go(operand)
            case Declare():
                for variable in statement.variables:
                    self.declare(variable)
                    if "~" in self.synchronizing_operators:
                        self.destroy(variable, self.canonical(variable.type))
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
            returns = self.canonical(Type.read((self.frame.closure or self.frame.function).returns))
            if returns.reference:
                place = self.locate(jump.value) if returns.const else self.referred_to(jump.value)
            elif returns.may_be_reference:
                place = self.kept(self.evaluate(jump.value), jump.value)
            else:
                place = self.converted(jump.value, returns)
            value = self.values.reference(place)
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
        assignments = (
            node for node in self.frame.function.body.find(Assign) if jump.target.start < node.start < jump.start
        )
        for variable in filter(None, {root_variable(assignment.target) for assignment in assignments}):
            if self.get(key := (variable, self.frame.scope)).op != "reference":
                self.variables[key] = self.blurred(self.get(key), guard.term)

    def declare(self, variable: Variable) -> None:
        key, initializer = (variable, self.frame.scope), variable.value
        self.escaped.discard(key)
        type_, values = self.canonical(variable.type), self.values
        if variable.storage in ("shared", "static") or (type_.is_array and not type_.reference):
            start = self.allocation(variable, type_)
            if start.region.slots and isinstance(initializer, Braces) and not initializer.is_designated:
                items = {
                    str(index): self.converted(item, Type(type_.base)) for index, item in enumerate(initializer.items)
                }
                self.set((start.region, 0), values.record(values.zero, items))
            elif start.region.space == "local":
                contents = self.evaluate(initializer) if initializer else self.undefined
                self.set((start.region, 0), contents if self.classes.is_plain(type_) else values.doubted(contents))
            self.set(key, self.array(start, type_) if type_.is_array else values.reference(start))
        elif initializer and type_.reference:
            if isinstance(initializer, Braces) and initializer.items and not initializer.type:
                initializer = initializer.items[0]
            self.set(key, place := values.reference(self.referred_to(initializer)))
            if place.op == "doubted":
                self.escape(Local(key))
        elif initializer:
            value = self.converted(initializer, type_)
            if variable.storage == "constant" and value.value is None:
                value = self.setting(variable)
            self.set(key, self.undefined)
            self.store(Local(key), value, variable)
            if type_.may_be_reference and self.let_go(initializer):
                self.escape(Local(key))
            elif value.op == "record" and self.classes.has_destructor(type_):
                self.lose_track(value)
        elif variable.storage == "constant":
            self.set(key, self.setting(variable))
        elif self.constructors(type_):
            self.set(key, self.construct(type_, [], variable))
        else:
            self.set(key, self.unset(type_))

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
