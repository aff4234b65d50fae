"""Conditions that keep a warp together only by luck: with another constant, or another block, they would part it.

    if (kChecked && v > 3)          // while the flag is off
    if (threadIdx.x < TILE)         // while the tile is whole warps
    if (i < tiles * TILE)           // likewise
    if (threadIdx.x <= 99)          // while the block ends below the bound
    if (threadIdx.y < rows)         // while a row, longer than a warp, is whole warps

Each has an operation with a uniform result, and an operand that differs by lane or was never evaluated. That result
lasts only if the constants beside that operand are literals, or stand for the warp itself.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from resync.analysis.divergence.masks import is_full
from resync.analysis.events import Barrier, Event, Frame
from resync.analysis.program import Analysis
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.terms import BLOCK, Term
from resync.model.functions import Function
from resync.model.nodes import (
    Assign,
    Binary,
    Call,
    Conditional,
    Constant,
    Expr,
    If,
    Jump,
    Lambda,
    Loop,
    Member,
    Name,
    Node,
    Switch,
    Unary,
    Variable,
    is_called,
)
from resync.rewrite.moves.conditions import deciding_operand
from resync.rewrite.moves.sources import sources_of, stores_to, values_given
from resync.semantics import operations as op
from resync.semantics.names import resolve
from resync.semantics.scopes import Context, Held
from resync.semantics.values import integer_in
from resync.syntax.lexing import integer
from resync.syntax.primitives import Arrival, Result
from resync.syntax.spellings import Segment
from resync.syntax.vocabulary import THREAD_VECTORS

_OF_THE_WARP = (WARP, WARP - 1, WARP.bit_length() - 1, -WARP, 2**32 - WARP)  # its size, as a mask and as a shift too
_NAMES_THE_WARP = re.compile("warp|wave|lane", re.IGNORECASE)
# For a comparison of an index with a bound, how far above the bound the outcome changes.
_TURNS_AT = {"<": 0, ">=": 0, "<=": 1, ">": 1}
_MOST_DEFINITIONS = 4  # of constants in terms of each other, that are followed
_SCALES = ("*", "<<", "&")  # what makes a multiple of a number


class Tuning:
    def __init__(self, analysis: Analysis, function: Function) -> None:
        self.analysis, self.function, self.meaning = analysis, function, analysis.meaning(function)
        bodies = (function.body, *(each.body for each in function.body.find(Lambda)))
        frames = (frame for body in bodies for frame in analysis.proof.frames.get(body, ()))
        self.frames: list[Frame] = list(dict.fromkeys(frames))
        self._verdicts: dict[Node, bool] = {}

    @classmethod
    def of(cls, analysis: Analysis, function: Function) -> Tuning:
        if (cls, function) not in analysis.derived:
            analysis.derived[cls, function] = cls(analysis, function)
        found: Tuning = analysis.derived[cls, function]
        return found

    def is_lucky(self, node: Node) -> bool:
        """Of a condition, a jump or a local."""
        if node not in self._verdicts:
            self._verdicts[node] = False  # for a local that is worked out from itself
            if isinstance(node, Jump):
                self._verdicts[node] = self.is_under_luck(node)
            elif isinstance(node, Variable):
                self._verdicts[node] = (
                    any(self.is_lucky(each) or self._is_set_by_luck(node, each) for each in values_given(node))
                    or any(self._evens_out_by_luck(each) for each in stores_to(node) if each.operator)
                    or any(map(self._is_filled_by_luck, node.uses))
                )
            else:
                has_hook = any(each.is_hook for each in self.meaning.unsettled.macros_in(node))
                self._verdicts[node] = has_hook or any(map(self._is_lucky_part, self._deciding_parts(node)))
        return self._verdicts[node]

    def is_under_luck(self, node: Node) -> bool:
        return any(map(self.is_lucky, _conditions_over(node)))

    def may_miss(self, site: Node) -> bool:
        """Other constants would keep some lanes from it. Those that leave a kernel are excused."""
        body = self.function.body
        jumps = (each for each in body.find(Jump) if not (each.target is body and self.function.head.is_kernel))
        passing = (each for each in jumps if each.target and each.target.contains(site))
        earlier = (each for each in passing if each.start < site.start or isinstance(each.target, Loop))
        return self.is_under_luck(site) or any(map(self.is_lucky, earlier))

    def _is_set_by_luck(self, variable: Variable, value: Expr) -> bool:
        """A condition matters only if the local is used outside what that guards."""
        if not isinstance(value.parent, Assign):
            return False
        tests = [e for e in _conditions_over(value) if e.parent and not all(map(e.parent.contains, variable.uses))]
        unseen = (each for each in (value, *tests) if tests and not self._terms(each))
        return any(map(self.is_lucky, tests)) or any(map(self._may_differ, unseen))

    def _is_filled_by_luck(self, use: Name) -> bool:
        """By a helper that takes it by reference or by address."""
        given = use.parent if isinstance(use.parent, Unary) and use.parent.operator == "&" else use
        call = given.parent
        if not isinstance(call, Call) or given not in call.arguments:
            return False
        at, callees = call.arguments.index(given), self.analysis.proof.calls.get(call, ())
        taken = ((callee, each) for callee in callees for each in callee.parameters[at : at + 1] if each.type.layers)
        return any(self._in(callee).is_lucky(each) for callee, each in taken)

    def _is_lucky_field(self, name: str) -> bool:
        """Whichever object it belongs to."""
        stores = _stores_to_fields(self.analysis).get(name, ())
        return any(Tuning.of(self.analysis, function).is_lucky(value) for function, value in stores)

    def _in(self, callee: Function | Lambda) -> Tuning:
        return Tuning.of(self.analysis, callee) if isinstance(callee, Function) else self

    def _terms(self, node: Node) -> list[Term]:
        return [term for frame in self.frames if (term := frame.seen.get(node))]

    def _deciding_parts(self, node: Node) -> list[Expr]:
        """Less arguments: lanes agree on a vote whatever they pass, and a helper is judged by what it returns."""
        calls = (each for each in node.find(Call) if each in self.analysis.proof.calls or self._is_vote_of_all(each))
        given = [argument for call in calls for argument in call.arguments]
        return [each for each in node.find(Expr) if not any(argument.contains(each) for argument in given)]

    def _is_vote_of_all(self, call: Call) -> bool:
        row = self.meaning.primitive(call)
        if not row or row.result not in (Result.AGREED, Result.BALLOT):
            return False
        masks = self._terms(call.arguments[0]) if row.arrives is Arrival.MASK and call.arguments else []
        return bool(row.successor) or (bool(masks) and all(map(is_full, masks)))

    def _is_lucky_part(self, node: Expr) -> bool:
        if isinstance(node, Name) and node.variable:
            return self.is_lucky(node.variable) or self._is_given_luck(node.variable)
        if isinstance(node, Member) and node.text != "x" and self.function.text(node.base) == "threadIdx":
            return any(
                each.proven >= WARP and each.home.geometry.extents[0] not in (WARP, None) for each in self._terms(node)
            )
        if field := _field_named(node):
            return self._is_lucky_field(field)
        if isinstance(node, Call):
            return any(self._returns_luck(each) for each in self.analysis.proof.calls.get(node, ()))
        return isinstance(node, (Binary, Conditional)) and self._evens_out_by_luck(node)

    def _evens_out_by_luck(self, node: Assign | Binary | Conditional) -> bool:
        terms = self._terms(node)
        if not terms or any(each.proven < WARP for each in terms):
            return False
        operands = [each for each in node.children() if isinstance(each, Expr)]
        fixed = list(filter(self._is_fixed, operands))
        if not any(self._may_differ(each) for each in operands if each not in fixed):
            return False
        if not fixed:  # what is proved of the whole block holds for any size of it
            bounds = (each for each in operands if not self._may_differ(each))
            return any(each.proven < BLOCK for each in terms) and any(map(self._is_multiple_of_setting, bounds))
        return any(map(self._is_tunable, fixed)) or (isinstance(node, Binary) and self._cuts_a_warp(node, fixed[0]))

    def _is_multiple_of_setting(self, bound: Expr) -> bool:
        products = (each for source in sources_of(bound) for each in source.find(Binary) if each.operator in _SCALES)
        return any(self._is_fixed(e) and self._is_tunable(e) for each in products for e in (each.left, each.right))

    def _is_fixed(self, node: Expr) -> bool:
        return bool(terms := self._terms(node)) and all(each.value is not None for each in terms)

    def _is_given_luck(self, parameter: Variable) -> bool:
        at = self.function.parameters.index(parameter) if parameter in self.function.parameters else None
        calls = ((each.caller, each.call) for each in self.frames if at is not None and not each.closure)
        given = ((caller, call.arguments[at:]) for caller, call in calls if caller and isinstance(call, Call))
        return any(Tuning.of(self.analysis, caller.function).is_lucky(rest[0]) for caller, rest in given if rest)

    def _returns_luck(self, callee: Function | Lambda) -> bool:
        tuning = self._in(callee)
        return any(
            tuning.is_lucky(jump) or tuning.is_lucky(jump.value) for jump in callee.body.find(Jump) if jump.value
        )

    def _may_differ(self, node: Expr) -> bool:
        """By lane. What was never evaluated is uniform if all of its names are seen to be."""
        if terms := self._terms(node):
            return any(each.proven < WARP for each in terms)
        return bool(node.find(Call)) or not all(map(self._is_uniform_name, node.find(Name)))

    def _is_uniform_name(self, name: Name) -> bool:
        if not name.variable:
            meanings = self.meaning.operations(name)
            return name.text != "threadIdx" and all(isinstance(each, (op.Constant, op.Builtin)) for each in meanings)
        uses = filter(self.function.body.contains, name.variable.uses)  # a run notes no value for a field's initializer
        terms = [term for use in (*uses, *values_given(name.variable)) for term in self._terms(use)]
        is_given = name.variable.storage == "parameter" and self.function.head.is_kernel
        return (is_given or bool(terms)) and all(each.proven >= WARP for each in terms)

    def _cuts_a_warp(self, test: Binary, bound: Expr) -> bool:
        """It does so in a larger block, if no lane's number is that high."""
        operator = test.operator if bound is test.right else test.operator.translate(str.maketrans("<>", "><"))
        values = {each.value or 0 for each in self._terms(bound)}
        if operator in ("==", "!="):
            return max(values) >= WARP
        return operator in _TURNS_AT and any((value + _TURNS_AT[operator]) % WARP for value in values)

    def _is_tunable(self, constant: Expr) -> bool:
        for part in constant.walk():
            if isinstance(part, Constant) and (macro := self.function.expansion.piece(part.start)[0].macro):
                is_number = macro.parameters is None and all(integer(word) is not None for word in macro.words)
                if is_number and not (part.value in _OF_THE_WARP and _NAMES_THE_WARP.search(macro.name)):
                    return True
            elif isinstance(part, Name) and not is_called(part) and self._is_setting(part):
                return True
        return False

    def _is_setting(self, name: Name) -> bool:
        variable = name.variable
        if variable and variable.storage == "local" and variable.value and not variable.value.contains(name):
            is_literal = isinstance(variable.value, Constant) and variable.type.const
            return self._is_tunable(variable.value) or (
                is_literal and not (self._is_of_the_warp(name) and _NAMES_THE_WARP.search(name.text))
            )
        return not self._is_of_the_warp(name)

    def _is_of_the_warp(self, name: Name) -> bool:
        values = [each.value for each in self._terms(name)] or list(map(integer_in, self.meaning.operations(name)))
        contexts = (code.context for code in self.meaning.codes_at(name) if not name.variable)
        return all(each in _OF_THE_WARP for each in values) and all(
            _stands_for_the_warp(each, name) for each in contexts
        )


def lucky_depth(analysis: Analysis, event: Event) -> int | None:
    """Of the outermost call in which other constants would turn some lanes away from an event."""
    sites = (each for each in event.sites() if each not in _calls_for_the_block(analysis))
    return min(
        (frame.depth for frame, site in sites if Tuning.of(analysis, frame.function).may_miss(site)), default=None
    )


def _calls_for_the_block(analysis: Analysis) -> set[tuple[Frame, Node]]:
    """They always come to a barrier, so no working build has a constant that keeps some lanes from them."""
    if _calls_for_the_block not in analysis.derived:
        calls = analysis.derived[_calls_for_the_block] = set()
        for _, barrier in analysis.proof.events(Barrier):
            guarded = {guard.frame for guard in barrier.guards}
            for (frame, site), call in pairwise(barrier.sites() if barrier.kind in ("plain", "vote") else ()):
                if barrier.is_dead or frame.uncertain or frame in guarded or any(_conditions_over(site)):
                    break
                calls.add(call)
    found: set[tuple[Frame, Node]] = analysis.derived[_calls_for_the_block]
    return found


def _stands_for_the_warp(context: Context, name: Name) -> bool:
    """A tile may be 32 today too, and so may `kWarps = kThreads / 32`. Where in doubt, a ballot is right either way."""
    parts = list(_definition(context, name))
    numbers = {each.value for each in parts if isinstance(each, Constant)}
    words = (word for each in parts if isinstance(each, Name) for word in (each.text, *(s.name for s in each.path)))
    return numbers <= {0, 1, *_OF_THE_WARP} and any(map(_NAMES_THE_WARP.search, words))


def _definition(context: Context, name: Name, depth: int = 0) -> Iterator[Node]:
    """A constant's name, and the names and numbers that it is worked out from."""
    yield name
    held = resolve(context, name.path or (Segment(name.text),), 0 if depth else name.start)
    if isinstance(held, Held) and held.variable.value and depth <= _MOST_DEFINITIONS:
        yield from held.variable.value.find(Constant)
        for each in held.variable.value.find(Name):
            yield from _definition(held.context, each, depth + 1)


def _field_named(node: Node) -> str | None:
    if isinstance(node, Member):
        return None if isinstance(node.base, Name) and node.base.text in THREAD_VECTORS else node.text
    return node.text if isinstance(node, Name) and not node.variable else None


def _stores_to_fields(analysis: Analysis) -> dict[str, list[tuple[Function, Expr]]]:
    if _stores_to_fields not in analysis.derived:
        stores = analysis.derived[_stores_to_fields] = defaultdict(list)
        for function in dict.fromkeys(each.function for own in analysis.proof.frames.values() for each in own):
            assigned = ((_field_named(each.target), each.value) for each in function.body.find(Assign))
            for name, value in (*function.initializers.items(), *assigned):
                stores[name] += [(function, value)] * bool(value)
    found: dict[str, list[tuple[Function, Expr]]] = analysis.derived[_stores_to_fields]
    return found


def _conditions_over(node: Node) -> Iterator[Expr]:
    for holder in node.ancestors():
        condition = holder.condition if isinstance(holder, (If, Loop, Switch)) else deciding_operand(holder)
        if condition and (isinstance(holder, Loop) or not condition.contains(node)):
            yield condition
