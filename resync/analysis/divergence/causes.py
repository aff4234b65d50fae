"""Why a value differs between threads: the chain from a condition back to a source of divergence."""

from __future__ import annotations

from typing import NamedTuple

from resync.analysis.events import Frame, Guard
from resync.analysis.symbolic.terms import BLOCK, Coordinate
from resync.model.nodes import Asm, Assign, Call, Index, Jump, Loop, Member, Name, Node, Unary, Variable
from resync.semantics.operations import PrimitiveCall
from resync.source import Span
from resync.syntax.primitives import Memory

_MAX_LINKS = 6
_LEAVING = {"return": "return", "break": "leave the loop", "continue": "skip the rest of the round", "goto": "jump"}


class Cause(NamedTuple):
    span: Span
    message: str


def guard_causes(guard: Guard, level: int = BLOCK) -> list[Cause]:
    """Why threads, in groups of `level`, disagree on a guard."""
    if guard.condition:
        return condition_causes(guard.frame, guard.condition, level)
    test = next((test for test in guard.tests if test.term.likely < level), guard.tests[-1] if guard.tests else None)
    leaving = (
        [Cause(guard.frame.function.span(guard.node), f"some threads {_LEAVING[guard.kind]} here")]
        if guard.kind in _LEAVING
        else []
    )
    return [*(guard_causes(test, level) if test else ()), *leaving]


def condition_causes(frame: Frame, condition: Node, level: int = BLOCK) -> list[Cause]:
    tracer = _Tracer(level)
    source = tracer.follow(frame, condition)
    leaf = tracer.first_leaf
    summary = "differs between " + ("threads" if level == BLOCK else "the lanes of a warp")
    if source:
        summary += f": `{leaf}` comes from {source}" if tracer.links and leaf else f": it depends on {source}"
    return [Cause(frame.function.span(condition), summary), *tracer.links]


class _Tracer:
    def __init__(self, level: int) -> None:
        self.level = level
        self.links: list[Cause] = []
        self.first_leaf = ""
        self.visited: set[Node] = set()

    def leaves(self, frame: Frame, node: Node) -> list[Node]:
        """The outermost names, loads and calls in an expression that are divergent."""
        value = frame.seen.get(node)
        is_leaf = isinstance(node, (Name, Member, Index, Call, Asm)) or (
            isinstance(node, Unary) and node.operator == "*"
        )
        if is_leaf and value is not None:
            return [node] if value.likely < self.level else []
        return (
            [node]
            if isinstance(node, Name)
            else [leaf for child in node.children() for leaf in self.leaves(frame, child)]
        )

    def follow(self, frame: Frame, expression: Node) -> str | None:
        """Add the links behind an expression, and name the source at their end."""
        for leaf in self.leaves(frame, expression):
            if leaf not in self.visited and len(self.visited) < 200:
                self.visited.add(leaf)
                self.first_leaf = self.first_leaf or frame.function.text(leaf)[:40]
                if source := self.source(frame, leaf):
                    return source
        return None

    def link(self, frame: Frame, node: Node, message: str, behind: tuple[Frame, Node]) -> str | None:
        mark = len(self.links)
        if mark < _MAX_LINKS:
            self.links.append(Cause(frame.function.span(node), message))
        source = self.follow(*behind)
        if not source:
            del self.links[mark:]
        return source

    def source(self, frame: Frame, leaf: Node) -> str | None:
        value = frame.seen.get(leaf)
        if (
            isinstance(value, Coordinate)
            and isinstance(leaf, Member)
            and isinstance(leaf.base, Name)
            and not leaf.base.variable
        ):
            return f"threadIdx.{'xyz'[value.axis]}"
        if isinstance(leaf, Asm):
            return "inline PTX"
        if isinstance(leaf, Name):
            return self.variable(frame, leaf.variable) if leaf.variable else None
        if isinstance(leaf, Call) and (source := self.call(frame, leaf)):
            return source
        inner = next(filter(None, (self.follow(frame, child) for child in leaf.children())), None)
        return inner or (f"`{frame.function.text(leaf)[:40]}`" if not isinstance(leaf, Member) else None)

    def call(self, frame: Frame, call: Call) -> str | None:
        if isinstance(meaning := frame.code.meaning(call), PrimitiveCall) and meaning.primitive.memory in (
            Memory.ATOMIC,
            Memory.FLAG,
        ):
            return f"`{call.name}`, which gives each thread its own answer"
        callees = (callee for (node, _), callee in frame.callees.items() if node is call)
        results = ((callee, jump, jump.value) for callee in callees for jump in callee.body.find(Jump) if jump.value)
        message = f"`{call.name or 'the lambda'}` returns it here"
        return next(
            filter(None, (self.link(callee, jump, message, (callee, value)) for callee, jump, value in results)), None
        )

    def variable(self, frame: Frame, variable: Variable) -> str | None:
        while frame.closure and frame.caller and not frame.closure.contains(variable):  # it is captured
            frame = next(
                (each for each in reversed(frame.caller.chain()) if each.function is frame.function), frame.caller
            )
        return self.assigned(frame, variable) or self.chosen(frame, variable) or self.passed(frame, variable)

    def assigned(self, frame: Frame, variable: Variable) -> str | None:
        for node, value, _ in frame.causes.get(variable, ()):
            behind = node.value if isinstance(node, (Assign, Variable)) else node
            if (
                behind
                and value.likely < self.level
                and (source := self.link(frame, node, f"`{variable.name}` is set here", (frame, behind)))
            ):
                return source
        return None

    def chosen(self, frame: Frame, variable: Variable) -> str | None:
        for node, _, guards in frame.causes.get(variable, ()):
            guard = next((guard for guard in reversed(guards) if guard.term.likely < BLOCK), None)
            test = guard and (
                guard.condition or next((t.condition for t in reversed(guard.tests) if t.condition), None)
            )
            if guard and test:
                is_loop = isinstance(node, Loop)
                how = (
                    "is left by a loop that threads end at different times"
                    if is_loop
                    else "is set here by only some threads"
                )
                if source := self.link(
                    frame, test if is_loop else node, f"`{variable.name}` {how}", (guard.frame, test)
                ):
                    return source
        return None

    def passed(self, frame: Frame, variable: Variable) -> str | None:
        parameters = (frame.closure or frame.function).parameters
        if variable in parameters and frame.caller and isinstance(frame.call, Call):
            for argument in frame.call.arguments[parameters.index(variable) :][:1]:
                return self.link(frame.caller, argument, f"`{variable.name}` is passed here", (frame.caller, argument))
        return None
