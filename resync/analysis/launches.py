"""The launches in view, and what they say of a kernel's block and template arguments."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple

from resync.analysis.effects import streamed
from resync.analysis.events import Frame
from resync.analysis.geometry import MAX_THREADS, Extent, Geometry
from resync.analysis.interpreter import Interpreter
from resync.analysis.values import Values
from resync.model.functions import Function
from resync.model.names import Names
from resync.model.nodes import Assign, Braces, Call, Evaluate, Expr, Member, Name, Node, Unary, Variable, root_variables
from resync.model.survey import Survey
from resync.source import Span
from resync.syntax.lexing import closing, split_commas
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration

Extents = tuple[Extent, Extent, Extent]
_ONLY_READS = re.compile(r"printf|^cu|^assert")
_UNKNOWN: Extents = (None, None, None)


class Launch(NamedTuple):
    """What one mention of a kernel says of how it runs."""

    span: Span
    grid: Extents = _UNKNOWN
    block: Extents = _UNKNOWN
    shared_bytes: int | None = None
    template_arguments: tuple[str, ...] = ()
    settings: tuple[int | None, ...] = ()  # the values of the template arguments
    arguments: tuple[int | None, ...] = ()
    is_plain: bool = False  # a `<<<...>>>`, rather than some other mention


def launches_of(survey: Survey, kernel: Declaration) -> list[Launch]:
    """One for each mention of the kernel. A mention that is no plain launch, such as its address, says nothing."""
    assert kernel.head
    found = [Launch(kernel.span)] if survey.is_listed_outside_functions(kernel) else []
    for host in survey.launchers(kernel):
        try:
            function = survey.project.function(host)
        except Unreadable:
            found.append(Launch(host.span))
            continue
        reader = _Reader(survey, function)
        mentions = function.outside_names.get(kernel.head.name, [])
        for name in (name for name in mentions if not _is_only_configured(name)):
            call = name.parent
            found.append(
                reader.launch(call, name) if isinstance(call, Call) and call.launch else Launch(function.span(name))
            )
        if not mentions or any(
            kernel.head.name in function.expansion.text[start:end] for start, end in function.damage
        ):
            found.append(Launch(host.span))
    return found


def _is_only_configured(mention: Name) -> bool:
    call = next((node for node in mention.ancestors() if isinstance(node, Call)), None)
    return call is not None and call.name.startswith(("cudaFunc", "cudaOccupancy"))


def launch_bound(survey: Survey, kernel: Function) -> int | None:
    """The most threads that `__launch_bounds__` allows."""
    text = kernel.expansion.text[: kernel.body.start]
    attribute = re.search(r"__launch_bounds__\s*\(", text)
    arguments = split_commas(text[attribute.end() : closing(text, attribute.end() - 1)]) if attribute else []
    return _Reader(survey, kernel).interpreter.template_value(arguments[0]).value if arguments else None


def _writes(names: Names, function: Function) -> dict[Variable, list[Expr]]:
    """The places where each local may be changed: assigned to, or given away by address or reference."""
    found = defaultdict(list)
    for node in function.body.walk():
        for place in _changed_by(names, node):
            for variable in root_variables(place):
                if not (variable.type.const and variable.type.is_value):
                    found[variable].append(place)
    return found


def _changed_by(names: Names, node: Node) -> list[Expr]:
    match node:
        case Assign(target=place) | Unary(operator="&", operand=place):
            return [place]
        case Variable(value=Expr() as place) if node.type.reference and not node.type.const:
            return [place]
        case Evaluate():
            return streamed(node)
        case Call(launch=None) if candidates := names.functions(node.name):
            return node.arguments if any("&" in each.code.partition("{")[0] for each in candidates) else []
        case Call(launch=None) if isinstance(node.parent, Evaluate) and not _ONLY_READS.search(node.name):
            return node.arguments  # an unseen function whose result is dropped gives it some other way
    return []


class _Reader:
    """Evaluates a host function's constants, trusting a local only if it is set just once."""

    def __init__(self, survey: Survey, function: Function) -> None:
        self.function = function
        self.values = Values(Geometry((1, 1, 1)))
        self.interpreter = Interpreter(
            survey, self.values, Frame(function, survey.names(function.declaration.unit)), concrete=True
        )
        memo = survey.memos[function]
        if "writes" not in memo:
            memo["writes"] = _writes(survey.names(function.declaration.unit), function)
        self.writes: dict[Variable, list[Expr]] = memo["writes"]
        self.bound: set[Variable] = set()

    def bind(self, node: Expr) -> None:
        for name in node.find(Name):
            variable = name.variable
            if variable and variable not in self.bound:
                self.bound.add(variable)
                key, values = (variable, 0), self.values
                if variable.value and variable.storage != "parameter" and not variable.type.reference:
                    self.bind(variable.value)
                    self.interpreter.set(key, self.interpreter.converted(variable.value, variable.type))
                elif variable.type.name == "dim3" and variable.storage == "local":
                    self.interpreter.set(key, self.interpreter.construct(variable.type, [], Braces(0, 0, [])))
                else:
                    self.interpreter.set(key, values.symbol(1, 1))
                for place in self.writes.get(variable, ()):
                    path = (place.text,) if isinstance(place, Member) and isinstance(place.base, Name) else ()
                    self.interpreter.set(key, values.with_field(self.interpreter.get(key), path, values.symbol(1, 1)))

    def number(self, node: Expr) -> int | None:
        self.bind(node)
        return self.interpreter.evaluate(node).value

    def extents(self, node: Expr) -> Extents:
        self.bind(node)
        if isinstance(node, Call) and node.name == "dim3":
            given: list[Extent] = [*map(self.number, node.arguments), 1, 1, 1]
            return given[0], given[1], given[2]
        value, type_ = self.interpreter.evaluate(node), self.interpreter.type_of(node)
        if value.op == "record":
            x, y, z = (self.values.field(value, axis).value for axis in "xyz")
            return x, y, z
        return (
            (value.value, 1, 1)
            if value.value or (type_ and type_.name in ("int", "unsigned", "size_t", "uint", "uint32_t"))
            else _UNKNOWN
        )

    def launch(self, call: Call, name: Name) -> Launch:
        assert call.launch
        if len(call.launch) < 2:
            return Launch(self.function.span(call))
        block = self.extents(call.launch[1])
        for variable in self.function.constants:
            if any(variable.name in text for text in name.template_arguments):
                self.bind(Name(0, 0, variable.name, variable))
        return Launch(
            self.function.span(call),
            self.extents(call.launch[0]),
            (
                block
                if 0 < (block[0] or 1) * (block[1] or 1) * (block[2] or 1) <= MAX_THREADS and 0 not in block
                else _UNKNOWN
            ),
            self.number(call.launch[2]) if call.launch[2:] else 0,
            name.template_arguments,
            tuple(self.interpreter.template_value(text).value for text in name.template_arguments),
            tuple(self.number(argument) if not any(argument.find(Call)) else None for argument in call.arguments),
            is_plain=True,
        )
