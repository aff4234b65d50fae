"""Evaluates expressions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from resync.analysis.events import Decision, Frame, Gap, Guard, GuardKind
from resync.analysis.geometry import WARP
from resync.analysis.references import References
from resync.analysis.terms import BLOCK, Term
from resync.analysis.values import Local, Place, Pointer, Values
from resync.model.names import size_of
from resync.model.nodes import (
    Asm,
    Assign,
    Binary,
    Braces,
    Call,
    Cast,
    Conditional,
    Constant,
    Expr,
    Index,
    Lambda,
    Member,
    Name,
    Node,
    Opaque,
    SizeOf,
    Type,
    Unary,
)
from resync.model.survey import Survey
from resync.syntax.vocabulary import FLOATING

_ADDRESSES = ("pointer", "address")


class Expressions(References):
    def __init__(self, survey: Survey, values: Values, frame: Frame, concrete: bool) -> None:
        super().__init__(survey, values, frame, concrete)
        self.handlers: dict[type, Callable[[Any], Place | Term]] = {
            Constant: self.constant,
            Name: self.name,
            Member: self.member,
            Index: self.index,
            Unary: self.unary,
            Binary: self.binary,
            Assign: self.assign,
            Conditional: self.conditional,
            Cast: self.cast,
            Braces: self.braces,
            SizeOf: self.size_of,
            Opaque: self.opaque,
            Lambda: self.lambda_,
            Call: self.call,
            Asm: self.asm,
        }
        self.synchronizing_operators = survey.synchronizing_operators(frame.names)

    def call(self, node: Call) -> Place | Term:
        raise NotImplementedError

    def asm(self, node: Asm) -> Term:
        raise NotImplementedError

    def lambda_(self, node: Lambda) -> Term:
        raise NotImplementedError

    def construct(self, type_: Type, items: list[Expr], node: Node) -> Term:
        raise NotImplementedError

    def indexed(self, holder: Expr, index: Expr, node: Expr) -> Place | Term | None:
        raise NotImplementedError

    def synchronizing_operator(self, operator: str, operands: list[Expr], node: Expr) -> Place | Term | None:
        raise NotImplementedError

    def as_pointer(self, holder: Expr) -> Place | Term | None:
        raise NotImplementedError

    def locate(self, node: Expr) -> Place | Term:
        """The place that an expression names, or its value if it names none."""
        return self.handlers[type(node)](node)

    def evaluate(self, node: Expr) -> Term:
        frame = self.frame
        # Nearly half of all expressions are plain locals, which need no place to be made for them.
        result: Place | Term | None = self.variables.get((node.variable, frame.scope)) if type(node) is Name else None
        if type(result) is not Term or result.op == "reference":
            result = self.handlers[type(node)](node)
            if not isinstance(result, Term):
                result = self.load(result, node)
        if self.acting_per_thread:
            result = self.as_its_class_gives(result, node)
        frame.seen[node] = result
        return result

    def decide(self, node: Node, condition: Expr, kind: GuardKind = "branch") -> Guard:
        term = self.values.truth(self.evaluate(condition))
        self.note(condition, term)
        return Guard(term, kind, node, self.frame, condition)

    def note(self, condition: Node, term: Term) -> None:
        if not self.concrete:
            self.emit(Decision(condition, self.frame, term))

    def constant(self, node: Constant) -> Term:
        return self.values.symbol(BLOCK, BLOCK) if node.value is None else self.values.constant(node.value)

    def member(self, node: Member) -> Place | Term:
        holder = self.pointee(self.evaluate(node.base)) if node.arrow else self.locate(node.base)
        if isinstance(holder, Term):
            if holder.op == "pointer":  # an array member whose type is not in view
                return self.field(holder.args[0], node.text, None)
            return self.values.field(holder, node.text)
        is_alias = isinstance(holder, Local) and self.is_union(self.type_of(node.base))
        type_ = self.type_of(node) or (self.member_type(holder, node.text) if isinstance(holder, Local) else None)
        place = self.field(holder, "union" if is_alias else node.text, type_)
        if not type_ and isinstance(place, Local):
            self.untyped_members.add(self.read(place))
        return place

    def index(self, node: Index) -> Place | Term:
        base = self.locate(node.base)
        if isinstance(base, Term):
            address = base
        elif (result := self.indexed(node.base, node.index, node)) is not None:
            return result
        elif (
            isinstance(base, Pointer)
            and base.region.space == "shared"
            and not ((t := self.type_of(node.base)) and t.pointers)
        ):
            address = self.values.address(
                Pointer(base.region, (*base.path, "", self.values.zero), volatile=base.volatile)
            )
        else:
            address = self.frame.seen[node.base] = self.load(base, node.base)
            if address.op not in _ADDRESSES and (type_ := self.type_of(node.base)) and not type_.is_value:
                address = self.viewed_as(address, type_)
            elif isinstance(base, Local) and address.op not in _ADDRESSES:
                # With its type out of view, it may be an array inside the object rather than a pointer.
                self.pointer_to(address).region.may_be_own = True
        index = self.evaluate(node.index)
        if index.op == "pointer" and address.op != "pointer":  # `i[cells]`
            address, index = index, address
        return self.element(address, index, node)

    def unary(self, node: Unary) -> Place | Term:
        values = self.values
        if node.operator == "&":
            place = self.referred_to(node.operand)
            return place if isinstance(place, Term) else values.address(place)
        operand = self.evaluate(node.operand)
        if node.operator == "*":
            return self.element(operand, values.zero, node)
        if node.operator == "!":
            return values.negate(values.truth(operand))
        if node.operator == "~":
            return values.complement(operand)
        return values.subtract(values.zero, operand) if node.operator == "-" else operand

    def arithmetic(self, operator: str, left: Term, right: Term) -> Term:
        if left.op not in _ADDRESSES and right.op != "pointer":
            return self.values.binary(operator, left, right)
        if operator == "+" and right.op == "pointer":
            left, right = right, left
        if operator in ("+", "-") and left.op in _ADDRESSES and right.op != "pointer":
            return self.advanced(left, right if operator == "+" else self.values.subtract(self.values.zero, right))
        if left.op == right.op == "pointer":
            p, q = left.args[0], right.args[0]
            if (p.region, p.path[:-1], p.shape, p.unit) == (q.region, q.path[:-1], (), q.unit):
                left, right = p.offset, q.offset
        if operator in "&|^":  # the number may become a pointer again
            self.lose_track(left)
        return self.values.binary(operator, left, right)

    def binary(self, node: Binary) -> Place | Term:
        if node.operator == ",":
            self.evaluate(node.left)
            return self.locate(node.right)
        if node.operator not in ("&&", "||"):
            if node.operator in self.synchronizing_operators and (
                result := self.synchronizing_operator(node.operator, [node.left, node.right], node)
            ):
                return result
            left, right = self.evaluate(node.left), self.evaluate(node.right)
            if (
                node.operator == "*"
                and left.known != right.known
                and self.is_floating(node.right if left.known else node.left)
            ):
                return self.values.make("product", (left, right), (left, right))  # no multiple of the other factor
            return self.arithmetic(node.operator, left, right)
        values, guard = self.values, self.decide(node, node.left)
        left = guard.term
        guard.term = left if node.operator == "&&" else values.negate(left)
        right = values.truth(self.alternatives(guard, node.right, None)[0])
        return values.both(left, right) if node.operator == "&&" else values.either(left, right)

    def is_floating(self, node: Expr) -> bool:
        if isinstance(node, Binary) and node.operator in ("+", "-", "*", "/"):
            return self.is_floating(node.left) or self.is_floating(node.right)
        type_ = self.type_of(node)
        return type_ is not None and type_.is_value and type_.name in FLOATING

    def alternatives(self, guard: Guard, then: Expr, otherwise: Expr | None) -> list[Term]:
        results = [self.values.zero, self.values.zero]

        def run(index: int, node: Expr | None) -> Callable[[], None]:
            return lambda: results.__setitem__(index, self.evaluate(node)) if node else None

        self.fork(guard, (then, run(0, then)), (otherwise, run(1, otherwise)))
        return results

    def fork(self, guard: Guard, *arms: tuple[Node | None, Callable[[], None]]) -> None:
        """Run two arms. One that a constant rules out is still searched for warp calls, which must compile."""
        if guard.term.value is None:
            self.branch(guard, arms[0][1], arms[1][1])
            return
        (_, taken), (skipped, run) = arms if guard.term.value else arms[::-1]
        if skipped and not self.concrete and self.survey.may_synchronize(self.frame.function, skipped):
            dead, self.dead = self.dead, True
            self.arm(Guard(self.values.one, "branch", guard.node, self.frame), run)
            self.dead = dead
        taken()

    def conditional(self, node: Conditional) -> Term:
        guard = self.decide(node, node.condition)
        return self.values.choose(guard.term, *self.alternatives(guard, node.then, node.otherwise))

    def assign(self, node: Assign) -> Place | Term:
        is_overloaded = self.synchronizing_operators and f"{node.operator}=" in self.synchronizing_operators
        if node.value and is_overloaded:
            result = self.synchronizing_operator(f"{node.operator}=", [node.target, node.value], node)
            if result is not None:
                return result
        value = self.evaluate(node.value) if node.value else self.values.one
        place = self.referred_to(node.target)
        if isinstance(place, Term):
            return value
        old = self.load(place, node.target) if node.operator else value
        if node.operator:
            value = self.arithmetic(node.operator, old, value)
        if isinstance(node.target, Name) and node.target.variable and node.target.variable.type.base != "auto":
            value = self.convert(value, self.canonical(node.target.variable.type))
        elif value.known and value.value is None and (isinstance(place, Local) or place.region.space == "local"):
            value = self.fitted(value, node.target)
        value = self.as_its_class_gives(value, node.target)
        if node.value and value.likely < WARP and self.is_butterfly(node, node.value):
            value = self.values.symbol(value.proven, WARP)
        self.store(place, value, node)
        return old if node.postfix else value

    def fitted(self, value: Term, target: Expr) -> Term:
        """What a field or an element keeps of a number."""
        if type_ := self.type_of(target):
            return self.convert(value, type_)
        holder = self.type_of(target.base) if isinstance(target, Member) else None
        return self.values.doubted(value) if holder and not self.classes.is_plain(Type(holder.base)) else value

    def is_butterfly(self, update: Assign, value: Expr) -> bool:
        """`v += __shfl_xor_sync(mask, v, d)` is a step to one total for all lanes, so no evidence that they differ."""
        function = self.frame.function
        if not self.rounds or "shfl_xor" not in function.expansion.text[value.start : value.end]:
            return False
        calls = (
            call for call in value.find(Call) if "shfl_xor" in call.name and (update.operator or call is not value)
        )
        return any(function.text(given) == function.text(update.target) for call in calls for given in call.arguments)

    def cast(self, node: Cast) -> Place | Term:
        type_ = self.canonical(node.type)
        if type_.reference:
            place = self.locate(node.operand)
            return place._replace(volatile=type_.volatile) if isinstance(place, Pointer) else place
        return self.converted(node.operand, type_)

    def converted(self, node: Expr, type_: Type) -> Term:
        if isinstance(node, Braces) and not node.type:
            return self.construct(type_, node.items, node)
        if type_.pointers and (result := self.as_pointer(node)) is not None:
            return self.convert(self.value_of(result, node), type_)
        return self.convert(self.as_built(self.evaluate(node), node, type_), type_)

    def braces(self, node: Braces) -> Term:
        if node.type:
            return self.construct(self.canonical(node.type), node.items, node)
        items = [self.evaluate(item) for item in node.items]
        for item in items:
            self.lose_track(item)
        return self.values.blend(items)

    def size_of(self, node: SizeOf) -> Term:
        type_ = self.canonical(node.type)
        is_unknown = node.operands or type_.extents or type_.words == ("long", "double")
        size = None if is_unknown else 8 if type_.pointers else size_of(type_)
        return self.values.constant(size) if size else self.setting("sizeof", type_.base)

    def opaque(self, node: Opaque) -> Term:
        inputs = [self.evaluate(mention) for mention in node.mentions]
        if any(start <= node.start < end for start, end in self.frame.function.damage):
            self.emit(Gap(node, self.frame))
            for mention in node.mentions:
                place = self.locate(mention)
                if (
                    isinstance(place, Local)
                    and isinstance(mention, Name)
                    and mention.variable
                    and not mention.variable.type.const
                ):
                    self.clobber(place, [], node)
        if node.may_write:
            self.let_go(node)
        return self.values.blend(inputs, proven=1)
