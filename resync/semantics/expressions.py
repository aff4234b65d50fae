"""The meaning of each kind of expression. To teach resync a construct, give it a rule in `RULES`."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

from resync.model import nodes
from resync.model.functions import lower_expression
from resync.model.nodes import Expr, Name, Node, variables_named
from resync.semantics import operations as op
from resync.semantics.calls import associated, call, dereferenced, holder_of, member_call, overloaded, referent_of
from resync.semantics.classes import Special, bases_of, derives_from, fields, is_trivial, own_special
from resync.semantics.code import Code
from resync.semantics.conversions import (
    as_builtin,
    construct,
    convert,
    discarded,
    initializer,
    invoke,
    items_of,
    materialized,
    truth,
)
from resync.semantics.lookup import bodies_of, doubt_in, unqualified
from resync.semantics.names import (
    as_type,
    member_of,
    pack_elements,
    parsed_type,
    resolve,
    template_argument,
    written_type,
)
from resync.semantics.operations import Operation
from resync.semantics.overloads import Request, chosen, is_lvalue, viable
from resync.semantics.primitives import assembly
from resync.semantics.scopes import Closure, Functions, Held, Object
from resync.semantics.types import (
    BOOL,
    FUNCTION,
    KEYWORD_TYPES,
    LIST,
    LONG,
    NULL,
    SIZE,
    VOID,
    Array,
    Doubt,
    Pointer,
    Reference,
    Symbol,
    Type,
    Unknown,
    Vector,
    as_number,
    common_number,
    decayed,
    is_scalar,
    pointer_to,
    size_of,
)
from resync.semantics.values import (
    COMPARISONS,
    address,
    arithmetic,
    computed_in,
    converted,
    number,
    place_of,
    presumed,
    read,
    select,
    unknown,
)
from resync.semantics.variables import entity_value, field, held, member_entity, member_value, name, own_object, this
from resync.semantics.variables import pack_elements as parameter_elements
from resync.syntax.spellings import Segment, names_in, read_name


def _constant(code: Code, node: nodes.Constant) -> Operation:
    if not node.type:
        return unknown(node, [])
    type_ = (
        NULL
        if node.type == "nullptr"
        else KEYWORD_TYPES.get(node.type) or pointer_to(KEYWORD_TYPES["char"].qualified(True))
    )
    is_zero = bool(node.text) and not node.text.strip("0.fF")
    return op.Constant(node, type_, 0 if is_zero else Symbol(node.text or node) if node.value is None else node.value)


def _operand(code: Code, given: Operation) -> Operation | None:
    """What a built-in operator makes of it, if it can take it."""
    value = as_builtin(code, given)
    return value if value and (is_scalar(value.type) or isinstance(value.type, (Unknown, Vector))) else None


def _is_vague(*values: Operation) -> bool:
    """Vectors have operators only from a header, but for those of halves, which are CUDA's."""
    types = [each.type for each in values]
    return any(
        isinstance(t, Unknown) or (isinstance(t, Vector) and not (t.element.is_floating and t.element.size == 2))
        for t in types
    )


def binary_operation(code: Code, node: Expr, operator: str, left: Operation, right: Operation) -> Operation:
    if own := overloaded(code, node, f"operator{operator}", [left, right]):
        return own
    if operator == ",":
        return op.Steps(
            node, right.type, [discarded(code, left), read(right)], place_of(right) if is_lvalue(right) else None
        )
    if operator in ("&&", "||"):
        arms = truth(code, right), number(node, int(operator == "||"), BOOL)
        return select(node, BOOL, truth(code, left), *(arms if operator == "&&" else arms[::-1]))
    a, b = _operand(code, left), _operand(code, right)
    if not a or not b:
        return unknown(node, [left, right], is_call=True)
    if isinstance(a.type, Pointer) and isinstance(b.type, Unknown) and operator == "+":
        b = convert(code, b, LONG)
    result = arithmetic(node, operator, a, b)
    if isinstance(a.type, Vector) and operator not in COMPARISONS and not _is_vague(a, b):
        result.type = a.type
    return presumed(result, f"operator{operator}", [left, right]) if _is_vague(a, b) else result


def _binary(code: Code, node: nodes.Binary) -> Operation:
    return binary_operation(code, node, node.operator, code.meaning(node.left), code.meaning(node.right))


def _unary(code: Code, node: nodes.Unary) -> Operation:
    given, operator = code.meaning(node.operand), node.operator
    if own := overloaded(code, node, f"operator{operator}", [given]):
        return own
    if operator == "&":
        place = place_of(given)
        return (
            given
            if isinstance(given, op.FunctionValue)
            else op.Address(node, pointer_to(given.type), place) if place else unknown(node, [given])
        )
    if operator == "*":
        return (
            given if given.type.bare is pointer_to(FUNCTION) else dereferenced(node, _pointer(code, given), "operator*")
        )
    value = truth(code, given) if operator == "!" else _operand(code, given)
    if not value:
        return unknown(node, [given], is_call=True)
    if operator == "!":
        result = arithmetic(node, "==", value, number(node, 0, BOOL))
    else:
        result = arithmetic(node, "+" if operator == "+" else "-", number(node, -(operator == "~")), value)
    return presumed(result, f"operator{operator}", [given]) if _is_vague(given) else result


def _pointer(code: Code, given: Operation) -> Operation:
    return (as_builtin(code, given) or given) if isinstance(given.type, Object) else given


def _index(code: Code, node: nodes.Index) -> Operation:
    base, index = code.meaning(node.base), code.meaning(node.index)
    if isinstance(decayed(index.type), Pointer) and not bodies_of(base.type):
        base, index = index, base
    if bodies_of(base.type) and (own := overloaded(code, node, "operator[]", [base, index])):
        return own
    offset = read(index) if is_scalar(index.type) else convert(code, index, LONG)
    return dereferenced(node, _pointer(code, base), "operator[]", offset)


def _member(code: Code, node: nodes.Member) -> Operation:
    holder = holder_of(code, node)
    entity = member_entity(code, node, holder.type, node.path or (Segment(node.text),))
    return member_value(code, node, holder, entity, node.text)


def _assign(code: Code, node: nodes.Assign) -> Operation:
    target = code.meaning(node.target)
    given = code.meaning(node.value) if node.value else number(node, 1)
    operator = "operator" + (f"{node.operator}=" if node.value else node.operator * 2)
    operands = [target, given] if node.value or node.postfix else [target]
    is_implicit_copy = operator == "operator=" and given.type.bare is target.type.bare
    is_implicit_copy &= not any(own_special(body, Special.ASSIGN) for body in bodies_of(target.type))
    if not is_implicit_copy and (own := overloaded(code, node, operator, operands)):
        return own
    place = materialized(code, target)
    if not node.operator:
        return _plain_assignment(code, node, place, given)
    value = _operand(code, given)
    if not value or isinstance(place.type, Object):
        return unknown(node, operands, is_call=True)
    if is_scalar(place.type) and isinstance(value.type, Unknown) and not as_number(place.type):
        value = convert(code, value, LONG)
    write = op.Write(
        node,
        place.type.bare,
        place,
        value,
        node.operator,
        computed_in(node.operator, place.type, value.type),
        node.postfix,
    )
    return presumed(write, operator, operands) if _is_vague(place, value) else write


def _plain_assignment(code: Code, node: Node, place: op.Place, given: Operation) -> Operation:
    type_ = place.type.bare
    is_copy = given.type.bare is type_ or derives_from(given.type, type_)
    write = op.Write(node, type_, place, read(given) if is_copy else convert(code, given, type_))
    verdict = is_trivial(type_, Special.ASSIGN)
    # Through a pointer it may be the base of a larger object, whose other fields stay.
    may_slice = (
        isinstance(type_, Object) and isinstance(place, op.Pointee) and code.view.project.is_base(type_.family.name)
    )
    if verdict is True and not may_slice:
        return write
    return presumed(write, "operator=", [place, given], verdict if isinstance(verdict, Doubt) else Doubt.UNRESOLVED)


def _conditional(code: Code, node: nodes.Conditional) -> Operation:
    condition, then, otherwise = (
        truth(code, code.meaning(node.condition)),
        code.meaning(node.then),
        code.meaning(node.otherwise),
    )
    type_ = _common_type(then, otherwise)
    result = select(node, type_, condition, convert(code, then, type_), convert(code, otherwise, type_))
    may_be_alike = then.type.bare is otherwise.type.bare or isinstance(type_, Unknown)
    if (
        isinstance(result, op.Select)
        and may_be_alike
        and is_lvalue(then)
        and is_lvalue(otherwise)
        and not isinstance(then.type, Array)
    ):
        result.places = materialized(code, then), materialized(code, otherwise)
    return result


def _common_type(then: Operation, otherwise: Operation) -> Type:
    a, b = decayed(then.type), decayed(otherwise.type)
    first, second = as_number(a), as_number(b)
    if a is not b and first and second:
        return common_number(first, second)
    if vague := next((each for each in (a, b) if isinstance(each, Unknown) and a is not b), None):
        return next((each for each in (a, b) if isinstance(each, Pointer)), vague.part("?"))
    if isinstance(a, Pointer) and isinstance(b, Pointer):
        return pointer_to(a.to.qualified(b.to.const, b.to.volatile))
    return b if (first or a is NULL) and a is not b else a


def _cast(code: Code, node: nodes.Cast) -> Operation:
    given, path = code.meaning(node.operand), read_name(node.type.base)
    entity = resolve(code.context, path, code.at(node)) if path and node.type.base not in KEYWORD_TYPES else None
    if entity is not None and not node.type.layers and not as_type(code.context, entity):
        return _misread_cast(
            code, node, entity_value(code, Name(node.start, node.start, path[-1].name, None, path), entity)
        )
    type_ = written_type(code.context, node.type, code.at(node))
    if isinstance(type_, Reference) and (place := place_of(given)) and (is_lvalue(given) or not type_.to.const):
        is_converted = (
            type_.to.const
            and is_scalar(type_.to)
            and code.instance
            and code.instance.signature.text(node).startswith("static_cast")
        )
        made = convert(code, given, type_) if is_converted else converted(address(place), pointer_to(type_.to))
    else:
        made = convert(code, given, type_, is_explicit=True)
    return referent_of(
        (
            op.Convert(node, made.type, made)
            if not isinstance(made, (op.Constant, op.Invoke, op.Choice, op.Aggregate))
            else made
        ),
        type_,
    )


def _misread_cast(code: Code, node: nodes.Cast, left: Operation) -> Operation:
    """`(N) - 1`, where `N` is no type. What stands around it may bind in another way."""
    if not isinstance(node.operand, nodes.Unary) or node.operand.operator in "!~":
        return unknown(node, [left, code.meaning(node.operand)], is_call=True)
    result = binary_operation(code, node, node.operand.operator, left, code.meaning(node.operand.operand))
    is_alone = node.parenthesized or not isinstance(node.parent, (nodes.Binary, nodes.Unary, nodes.Cast))
    return result if is_alone else presumed(read(result), "", [], Doubt.UNRESOLVED)


def _braces(code: Code, node: nodes.Braces) -> Operation:
    items = items_of(code, node.items)
    if not node.type:
        return op.Steps(node, LIST, items)
    type_ = written_type(code.context, node.type, code.at(node))
    return referent_of(construct(code, node, type_, items, node.is_round), type_)


def _size_of(code: Code, node: nodes.SizeOf) -> Operation:
    if node.is_of_pack:
        counts = [len(elements) for elements in _packs(code, node, [node.operand])]
        return (
            number(node, counts[0], SIZE)
            if counts and not _is_open(code)
            else op.Constant(node, SIZE, Symbol((code.context, node)))
        )
    found = template_argument(code.context, node.operand, at=code.at(node)) if parsed_type(node.operand) else None
    type_ = (
        found if isinstance(found, Type) else code.nested(at=code.at(node)).meaning(lower_expression(node.operand)).type
    )
    return op.Constant(node, SIZE, size_of(type_) or Symbol((size_of, type_.bare), doubt_in(type_) or Doubt.UNRESOLVED))


def _is_open(code: Code) -> bool:
    return code.instance is not None and doubt_in(code.instance.arguments) is Doubt.OPEN


def _packs(code: Code, node: Node, words: list[str]) -> list[list[Any]]:
    """The elements of each pack that a node names."""
    of_templates = [found for word in words if isinstance(found := unqualified(code.context, word, 0), tuple)]
    return [
        *map(list, of_templates),
        *(parameter_elements(code, each) for each in variables_named(node) if each.is_pack),
    ]


def _expanded(code: Code, pattern: Expr) -> list[Operation] | None:
    """None if it names no pack that is understood."""
    words = names_in(code.instance.signature.text(pattern)) if code.instance else []
    packs, closure = _packs(code, pattern, words), code.instance and code.instance.closure
    if not packs or (closure and any(each.is_pack for each in closure.node.by_reference)):
        return None
    contexts = list(pack_elements(code.context, frozenset(words))) or [code.context] * len(packs[0])
    return [code.nested(context, element=index).meaning(pattern) for index, context in enumerate(contexts)]


def _pack_expansion(code: Code, node: nodes.PackExpansion) -> Operation:
    items = _expanded(code, node.pattern)
    return unknown(node, [code.meaning(node.pattern)], is_call=True) if items is None else op.Pack(node, VOID, items)


def _fold(code: Code, node: nodes.Fold) -> Operation:
    sides = {side: _expanded(code, side) for side in (node.left, node.right) if side}
    if sum(each is not None for each in sides.values()) != 1:
        return unknown(node, [code.meaning(side) for side in sides], is_call=True)
    items = [item for side, each in sides.items() for item in ([code.meaning(side)] if each is None else each)]
    if not items:
        return number(node, int(node.operator == "&&"), BOOL)
    if node.left and sides[node.left] is not None:
        return reduce(lambda right, left: binary_operation(code, node, node.operator, left, right), reversed(items))
    return reduce(lambda left, right: binary_operation(code, node, node.operator, left, right), items)


def _part(code: Code, node: nodes.Part) -> Operation:
    whole = materialized(code, code.meaning(node.whole))
    type_ = whole.type
    if isinstance(type_, Array):
        return dereferenced(node, whole, "", number(node, node.index))
    if isinstance(type_, Vector):
        return member_value(code, node, whole, type_, type_.fields[node.index % len(type_.fields)])
    parts = [each for one in (type_, *bases_of(type_)) for body in bodies_of(one) for each in fields(body)]
    if (
        isinstance(type_, Object)
        and len(type_.bodies) == 1
        and node.index < len(parts)
        and not code.view.classes("tuple_size")
    ):
        return field(node, whole, parts[node.index])
    return op.Field(node, Unknown(doubt_in(type_) or Doubt.UNRESOLVED), whole, str(node.index), overlaps=True)


def _range_edge(code: Code, node: nodes.RangeEdge) -> Operation:
    range_ = code.meaning(node.range)
    if isinstance(type_ := range_.type, Array) and type_.extent is not None:
        return (
            read(range_)
            if node.name == "begin"
            else arithmetic(node, "+", read(range_), op.Constant(node, LONG, type_.extent))
        )
    if isinstance(member_of(type_, Segment(node.name)), Functions):
        return member_call(code, node, range_, (Segment(node.name),), [], "implicit")
    found = chosen(viable(list(associated(code, node.name, [range_])), Request(code.context, [range_])))
    if found:
        return invoke(code, node, found, None, [range_], "implicit")
    # How many elements it has does not follow from what they are.
    edge = op.Constant(node, Unknown(doubt_in(type_) or Doubt.UNRESOLVED), Symbol(node))
    return presumed(edge, "", [range_], Doubt.UNRESOLVED)


def _lambda(code: Code, node: nodes.Lambda) -> Operation:
    """An object with a field for each capture."""
    if not code.instance or code.element is not None:
        return unknown(node, [])
    closure: Closure = code.instance.known.setdefault(node, Closure(node, code.instance))
    made = op.Aggregate(node, closure, [], [])
    for variable, is_reference in node.by_reference.items():
        captured = held(code, node, Held(variable, code.instance))
        if place := place_of(captured):
            made.labels.append(capture_label(variable))
            is_copyable = not isinstance(place.type, Array)
            made.items.append(
                address(place, True)
                if is_reference
                else convert(code, place, place.type) if is_copyable else op.Read(node, place.type, place)
            )
    for variable in node.captures:
        assert variable.value
        made.labels.append(capture_label(variable))
        made.items.append(initializer(code, code.variable_type(variable), variable.value))
    if holder := own_object(code, node):
        made.labels.append(capture_label(None))
        made.items.append(
            address(materialized(code, convert(code, holder, holder.type))) if node.copies_this else this(code, node)
        )
    code.used[node] = made
    return made


def capture_label(variable: nodes.Variable | None) -> str:
    return f"{variable.name} {variable.name_start}" if variable else "this"


def _opaque(code: Code, node: nodes.Opaque) -> Operation:
    return unknown(node, [code.meaning(each) for each in node.mentions], Unknown(Doubt.UNRESOLVED), is_call=True)


RULES: dict[type[Node], Callable[[Code, Any], Operation]] = {
    nodes.Constant: _constant,
    nodes.Name: name,
    nodes.Unary: _unary,
    nodes.Binary: _binary,
    nodes.Assign: _assign,
    nodes.Conditional: _conditional,
    nodes.Call: call,
    nodes.Index: _index,
    nodes.Member: _member,
    nodes.Cast: _cast,
    nodes.Braces: _braces,
    nodes.SizeOf: _size_of,
    nodes.PackExpansion: _pack_expansion,
    nodes.Fold: _fold,
    nodes.Part: _part,
    nodes.RangeEdge: _range_edge,
    nodes.Lambda: _lambda,
    nodes.Asm: assembly,
    nodes.Opaque: _opaque,
}
