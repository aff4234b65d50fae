"""The launches in view, and what they say of a kernel's block and template arguments."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from resync.analysis.interpret.interpreter import start
from resync.analysis.interpret.run import Mode
from resync.analysis.launch.rounding import divisors_of, follows_data, remainder_tests
from resync.analysis.symbolic.algebra import binary, negate, truth
from resync.analysis.symbolic.geometry import MAX_THREADS, Extent, Geometry
from resync.analysis.symbolic.multiples import Divisors, take_for_granted
from resync.analysis.symbolic.places import Key
from resync.analysis.symbolic.polynomials import multiply, value_with
from resync.analysis.symbolic.records import field_of, with_field
from resync.analysis.symbolic.terms import BLOCK, Parameter, Select, Term, Terms, parts
from resync.model.nodes import Assign, Call, Expr, Name, Variable, enclosing_lambda, variables_named
from resync.semantics import operations as op
from resync.semantics.code import Code, walk
from resync.semantics.effects import Depth
from resync.semantics.escape import changes_of, full_expression
from resync.semantics.instances import code_at, instances_of
from resync.semantics.names import template_argument
from resync.semantics.program import Semantics
from resync.semantics.scopes import Instance, Object
from resync.semantics.types import Vector, as_number, is_integer
from resync.semantics.values import read
from resync.source import Span
from resync.syntax.heads import launch_bound as written_bound
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration
from resync.syntax.vocabulary import ONLY_CONFIGURES

Extents = tuple[Extent, Extent, Extent]
_UNKNOWN: Extents = (None, None, None)


class Launch(NamedTuple):
    """What one mention of a kernel says of how it runs."""

    span: Span
    kernel: Instance | None = None
    grid: Extents = _UNKNOWN
    block: Extents = _UNKNOWN
    proven_block: Extents = _UNKNOWN  # if code that is not understood changes whatever it is shown
    shared_bytes: int | None = None
    template_arguments: tuple[str, ...] = ()
    arguments: tuple[int | None, ...] = ()
    is_plain: bool = False  # a `<<<...>>>`, rather than some other mention
    divisors: tuple[Divisors, ...] = ()  # of each argument
    is_ragged: bool = False  # the block's width follows the data, so its last warp may be partial


def launches_of(semantics: Semantics, kernel: Declaration) -> list[Launch]:
    """One for each mention of the kernel. A mention that is no plain launch, such as its address, says nothing."""
    if (Launch, kernel) not in semantics.derived:
        semantics.derived[Launch, kernel] = _mentions_of(semantics, kernel)
    found: list[Launch] = semantics.derived[Launch, kernel]
    return found


def _mentions_of(semantics: Semantics, kernel: Declaration) -> list[Launch]:
    survey = semantics.survey
    found = [Launch(kernel.span)] if survey.is_named_outside_functions(kernel) else []
    has_namesake = survey.has_namesake(kernel)
    for host in survey.launchers(kernel):
        if has_namesake and kernel not in survey.namesakes(kernel.name, host.unit):
            found.append(Launch(host.span))  # it may belong to another program, which leaves this one's launch unknown
            continue
        try:
            found += _launches_in(semantics, host, kernel)
        except (Unreadable, RecursionError):
            found.append(Launch(host.span))
    return found


def _launches_in(semantics: Semantics, host: Declaration, kernel: Declaration) -> list[Launch]:
    function = semantics.project.function(host)
    mentions = function.outside_names.get(kernel.name, [])
    unread = (function.expansion.text[start:end] for start, end in (*function.damage, *function.unmodelled))
    found = [Launch(host.span)] if not mentions or any(kernel.name in text for text in unread) else []
    for name in mentions:
        call = next((node for node in name.ancestors() if isinstance(node, Call)), None)
        if call and call.callee is name and call.launch and call.launch[1:]:
            codes = (code_at(semantics.code(each), call) for each in instances_of(semantics, host))
            found += (launch for code in codes for launch in _Reader(semantics, code).launches(call, name, kernel))
        elif not (call and call.name.startswith(ONLY_CONFIGURES)):
            found.append(Launch(function.span(name)))
    return found


def launch_bound(kernel: Instance) -> int | None:
    """The most threads that `__launch_bounds__` allows."""
    text = written_bound(kernel.function.expansion.text[: kernel.function.body.start])
    bound = template_argument(kernel, text, "value") if text else None
    return bound if isinstance(bound, int) else None


class _Reader:
    """Evaluates a host function's constants, trusting a local only if it is set just once."""

    def __init__(self, semantics: Semantics, code: Code) -> None:
        assert code.instance
        self.code, self.function = code, code.instance.function
        self.run = start(semantics, code.instance, Terms(Geometry((1, 1, 1))), Mode.UNROLLED)
        self.shown: dict[Variable, bool] = {}  # for each local in hand: it, or what it is made of, may have changed

    def bind(self, node: Expr) -> bool:
        """Says whether code that is not understood may have changed a local in it."""
        for variable in variables_named(node) - self.shown.keys():
            self.shown[variable] = False
            self.shown[variable] = self.bind_variable(variable)
        return any(self.shown[variable] for variable in variables_named(node))

    def bind_variable(self, variable: Variable) -> bool:
        run, code, key, anything = self.run, self.code, (variable, 0), self.run.terms.symbol(1, BLOCK)
        is_own = enclosing_lambda(variable) is run.frame.closure and all(
            enclosing_lambda(use) is run.frame.closure for use in variable.uses
        )
        if variable.storage == "parameter" or variable.type.is_reference or not is_own:
            run.variables.set(key, Parameter(run.terms, 1, BLOCK) if variable.storage == "parameter" else anything)
            return False
        is_shown = bool(variable.value and self.bind(variable.value))
        run.full(code.meaning(variable))
        if code.variable_type(variable).const:
            return is_shown
        if (_written_parts, variable) not in code.known:  # a host function may hold hundreds of launches
            code.known[_written_parts, variable] = list(_written_parts(code, variable))
        written = code.known[_written_parts, variable]
        for path, _ in written:
            run.variables.set(key, with_field(run.variables.get(key), path, anything))
        if isinstance(code.variable_type(variable), Object) and all(path for path, _ in written):
            self.round_fields(key, written)
        return is_shown or changes_of(code, variable, Depth.SHALLOW) is None

    def round_fields(self, key: Key, written: list[tuple[tuple[str, ...], op.Operation]]) -> None:
        """A field that is set just once keeps what divides it, though not its value, since that may come too late."""
        paths, run = [path for path, _ in written], self.run
        for path, use in written:
            node = use.node
            if paths.count(path) > 1 or not isinstance(node, Assign) or not node.value or node.operator:
                continue
            if is_integer(self.code.meaning(node.value).type) and enclosing_lambda(node) is run.frame.closure:
                rounded = multiply(self.value(node.value), run.terms.symbol(1, BLOCK))
                run.variables.set(key, with_field(run.variables.get(key), path, rounded))

    def value(self, node: Expr) -> Term:
        self.bind(node)
        return self.run.full(read(self.code.meaning(node)))

    def number(self, node: Expr) -> int | None:
        return self.value(node).value

    def width(self, call: Call) -> Term:
        """Of the block, once the launcher's checks are taken in."""
        assert call.launch
        for test in remainder_tests(self.function, call):
            if enclosing_lambda(test) is self.run.frame.closure:
                take_for_granted(negate(truth(binary(test.operator, self.value(test.left), self.value(test.right)))))
        block = self.value(call.launch[1])
        return field_of(block, "x") if isinstance(self.code.meaning(call.launch[1]).type, Vector) else block

    def divisors(self, argument: Expr, width: Term) -> Divisors:
        type_ = self.code.meaning(argument).type
        is_telling = is_integer(type_) or (isinstance(type_, Object) and isinstance(argument, Name))
        return divisors_of(self.value(argument), width) if is_telling else Divisors()

    def axes(self, node: Expr) -> list[Term]:
        self.bind(node)
        meaning, terms = read(self.code.meaning(node)), self.run.terms
        value = self.run.full(meaning)
        if isinstance(meaning.type, Vector):
            return [field_of(value, axis) for axis in "xyz"]
        return [value, terms.one, terms.one] if value.value or as_number(meaning.type) else [terms.undefined] * 3

    def extents(self, node: Expr) -> Extents:
        x, y, z = (each.value for each in self.axes(node))
        return x, y, z

    def blocks(self, node: Expr) -> list[Extents]:
        """One for each arm, where the host picks an extent from two constants."""
        axes = self.axes(node)
        tests = {part.operands[0] for axis in axes for part in parts(axis) if isinstance(part, Select)}
        if len(tests) != 1:
            x, y, z = (axis.value for axis in axes)
            return [(x, y, z)]
        test = tests.pop()
        arms = ([value_with(axis, {test: holds}.get) for axis in axes] for holds in (1, 0))
        return list(dict.fromkeys((x, y, z) for x, y, z in arms))

    def launches(self, call: Call, name: Name, kernel: Declaration) -> list[Launch]:
        assert call.launch
        return [each for block in self.blocks(call.launch[1]) for each in self.launches_with(block, call, name, kernel)]

    def launches_with(self, block: Extents, call: Call, name: Name, kernel: Declaration) -> list[Launch]:
        assert call.launch
        meaning = self.code.meaning(call)
        is_possible = _is_possible(block)
        is_number = as_number(self.code.meaning(call.launch[1]).type) is not None
        width = self.width(call)
        launch = Launch(
            self.function.span(call),
            None,
            self.extents(call.launch[0]),
            block if is_possible else _UNKNOWN,
            block if is_possible and not self.bind(call.launch[1]) else (None, 1, 1) if is_number else _UNKNOWN,
            self.number(call.launch[2]) if call.launch[2:] else 0,
            (name.path[-1].arguments if name.path else None) or (),
            tuple(None if argument.find(Call) else self.number(argument) for argument in call.arguments),
            is_plain=True,
            divisors=tuple(self.divisors(argument, width) for argument in call.arguments),
            is_ragged=follows_data(width),
        )
        kernels = meaning.kernels if isinstance(meaning, op.Launch) else []
        if not kernels or not all(each.declaration.has_body for each in kernels):
            return [launch]
        return [launch._replace(kernel=each) for each in kernels if each.declaration is kernel]


def _written_parts(code: Code, variable: Variable) -> Iterator[tuple[tuple[str, ...], op.Operation]]:
    wholes = filter(None, (full_expression(code, use) for use in variable.uses if use.parent))
    for each in (part for whole in wholes for part in walk(whole) if isinstance(part, (op.Write, op.Address))):
        holder = each.place.holder if isinstance(each.place, op.Field) else each.place
        if isinstance(holder, op.Local) and holder.variable is variable and not _is_only_read(each):
            is_set = isinstance(each, op.Write)
            yield (each.place.name,) if isinstance(each.place, op.Field) and is_set else (), each


def _is_possible(block: Extents) -> bool:
    return 0 < prod(extent or 1 for extent in block) <= MAX_THREADS and 0 not in block


def _is_only_read(use: op.Write | op.Address) -> bool:
    """A reference is bound to it, which `changes_of` does not trust. That is no evidence of a change."""
    return isinstance(use, op.Address) and use.is_binding and use.type.to.const  # type: ignore[attr-defined]
