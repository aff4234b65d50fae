"""What a name or a member stands for in an expression: storage, a constant or a function."""

from __future__ import annotations

from dataclasses import replace

from resync.model.nodes import Case, Expr, Name, Node, Variable
from resync.semantics import operations as op
from resync.semantics.classes import bases_of, fields, held_type
from resync.semantics.code import Code
from resync.semantics.constants import evaluated
from resync.semantics.conversions import initializer, materialized
from resync.semantics.library import LIMITS, trait
from resync.semantics.lookup import bodies_of, doubt_in
from resync.semantics.names import as_type, complete, member_of, resolve, template_argument, text_type
from resync.semantics.operations import Operation, Place
from resync.semantics.scopes import Context, Entity, Enumerators, Functions, Held, Instance, Missing, Several
from resync.semantics.signatures import is_member, parameter_types
from resync.semantics.templates import bound
from resync.semantics.types import (
    BOOL,
    BUILT_IN,
    DIM3,
    FUNCTION,
    INT,
    LONG,
    NULL,
    NUMBERS,
    UNSIGNED,
    Doubt,
    Reference,
    Symbol,
    Type,
    Unknown,
    Vector,
    is_integer,
    is_scalar,
    pointer_to,
)
from resync.semantics.values import integer_in, number, presumed, unknown
from resync.syntax.spellings import QualifiedName, Segment, names_in
from resync.syntax.vocabulary import ANY_NUMBER, PENDING_MASK, THREAD_VECTORS, WARP_SIZE


def path_of(node: Name) -> QualifiedName:
    return node.path or (Segment(node.text),)


def name(code: Code, node: Name) -> Operation:
    if node.variable:
        return held(code, node, Held(node.variable, code.instance or code.context))
    if node.text == "this":
        return this(code, node)
    return entity_value(code, node, resolve(code.context, path_of(node), code.at(node)))


def entity_value(code: Code, node: Name, entity: Entity) -> Operation:
    match entity:
        case Held(parameters=()):
            return held(code, node, entity)
        case Held():
            arguments = complete(code.context, entity, path_of(node)[-1].arguments or (), code.at(node))
            inside = code.view.remember(
                (entity, arguments), lambda: entity.context.with_bindings(bound(entity.parameters, arguments))
            )
            is_specialized = len(code.view.project.members_by_word.get(node.text, ())) > 1
            return (
                op.Constant(node, held_type(entity).bare, Symbol(inside, Doubt.UNRESOLVED))
                if is_specialized
                else held(code, node, Held(entity.variable, inside))
            )
        case int() | Symbol():
            return op.Constant(node, _parameter_type(code.context, node.text), entity)
        case Functions():
            return op.FunctionValue(node, pointer_to(FUNCTION), entity)
        case Several():
            return _any_of(node, [entity_value(code, node, each) for each in entity.options], entity)
        case Missing():
            return _undeclared(code, node, entity)
    return unknown(node, [])


def _any_of(node: Node, options: list[Operation], several: Several) -> Operation:
    types = {each.type.bare for each in options}
    type_ = types.pop() if len(types) == 1 else Unknown(several.doubt)
    if all(isinstance(each, op.Constant) for each in options):
        values = {each.value for each in options if isinstance(each, op.Constant)}
        return op.Constant(node, type_, values.pop() if len(values) == 1 else Symbol(several, several.doubt))
    return unknown(node, [each for each in options[:1] if isinstance(each, Place)], type_)


def _parameter_type(context: Context | None, parameter: str) -> Type:
    """Of the template parameter that is bound to a constant. A trait's value has none."""
    while context:
        owner = getattr(context, "scope", None) or getattr(context, "head", None)
        for each in getattr(owner, "template_parameters", ()):
            if each.name == parameter and is_scalar(type_ := text_type(context, each.type)):
                return type_.bare
        context = context.parent
    return BOOL if parameter == "value" else INT


def _undeclared(code: Code, node: Name, missing: Missing) -> Operation:
    is_plain = len(missing.path) == 1 and not missing.within
    if is_plain and node.text in THREAD_VECTORS:
        return op.Builtin(node, (DIM3 if node.text.endswith("Dim") else BUILT_IN["uint3"]).qualified(True), node.text)
    if is_plain and node.text in ("warpSize", "NULL", PENDING_MASK):
        return (
            op.Builtin(node, UNSIGNED, node.text)
            if node.text == PENDING_MASK
            else number(node, WARP_SIZE) if node.text == "warpSize" else number(node, 0, NULL)
        )
    value = trait(missing, "value", lambda text, kind: template_argument(code.context, text, kind, code.at(node)))
    if isinstance(value, (int, Symbol)):
        return op.Constant(node, BOOL, value)
    if is_plain and node.text in LIMITS:
        return op.Constant(node, NUMBERS[LIMITS[node.text]], Symbol(node.text))
    symbol = Symbol((missing.within, missing.path), missing.doubt)
    if node.text.startswith(ANY_NUMBER) or node.text in demanded_constants(code):
        return op.Constant(node, INT, symbol)
    constant = op.Constant(node, code.view.unknown(missing.doubt, symbol), symbol)
    # A macro that is not in view may stand for anything. What a qualifier names is one object for all threads.
    return presumed(constant, "", [], Doubt.UNSEEN) if not node.path[1:] else constant


def demanded_constants(code: Code) -> set[str]:
    """The names that the function uses where C++ demands a constant."""
    if demanded_constants not in code.known:
        function = code.instance.signature if code.instance else None
        nodes = [*function.parameters, *function.body.walk()] if function else []
        code.known[demanded_constants] = {name for node in nodes for name in _constants_in(node)}
    found: set[str] = code.known[demanded_constants]
    return found


def _constants_in(node: Node) -> list[str]:
    parts: list[Expr] = node.labels if isinstance(node, Case) else []
    texts = [text for part in node.path for text in part.arguments or ()] if isinstance(node, Name) else []
    if isinstance(node, Variable):
        parts = [*node.type.extents, *([node.value] if node.storage == "constant" and node.value else [])]
        texts = [node.type.base.partition("<")[2]]
    return [*(each.text for part in parts for each in part.find(Name)), *names_in(" ".join(texts))]


def this(code: Code, node: Node) -> Operation:
    instance = code.instance
    while instance and instance.closure:
        instance = instance.closure.home
    owner = code.context.owner
    if not owner or (instance and not is_member(instance)):
        return unknown(node, [], Unknown(Doubt.UNSEEN))
    type_ = pointer_to(
        owner.type.qualified(*(bool(instance and instance.is_declared(each)) for each in ("const", "volatile")))
    )
    return (
        op.This(node, type_)
        if instance is code.instance
        else op.Read(node, type_, op.Captured(node, type_, None, False))
    )


def own_object(code: Code, node: Node) -> Place | None:
    pointer = this(code, node)
    return op.Pointee(node, to, pointer) if (to := getattr(pointer.type, "to", None)) else None


def held(code: Code, node: Node, entity: Held) -> Operation:
    variable, context = entity.variable, entity.context
    if variable.enumeration or not isinstance(context, Instance):
        if variable.storage == "local" and context.owner is context and (holder := own_object(code, node)):
            return field(node, holder, entity)
        return _static(code, node, entity)
    home = code
    while home.instance and home.instance.closure and not home.instance.closure.node.contains(variable):
        home = code.of(home.instance.closure.home)
    if variable.is_pack:
        elements = pack_elements(home, variable)
        if code.element is None or code.element >= len(elements):
            return unknown(node, [])
        variable = elements[code.element]
    return _local(code, home, node, variable)


def _local(code: Code, home: Code, node: Node, variable: Variable) -> Operation:
    type_, closure = home.variable_type(variable), code.instance.closure if code.instance else None
    if variable.storage != "parameter" and (constant := _constant(home, variable, type_)) is not None:
        return op.Constant(node, type_.bare, constant)
    place: Place = op.Local(node, type_, variable)
    if variable.storage in ("shared", "static") or (
        variable.storage == "constant" and home.instance is not code.instance
    ):
        place = op.Static(node, type_, variable, home.instance or home.context)
    elif closure and (home.instance is not code.instance or variable in closure.node.captures):
        is_reference = closure.node.by_reference.get(variable, isinstance(type_, Reference))
        type_ = type_.to if isinstance(type_, Reference) else type_
        return op.Captured(
            node, type_.qualified(not is_reference and not closure.node.is_mutable), variable, is_reference
        )
    return referent(place)


def referent(place: Place) -> Place:
    """What a reference stands for."""
    if not isinstance(type_ := place.type, Reference):
        return place
    place.type = pointer_to(type_.to)
    return op.Pointee(place.node, type_.to, op.Read(place.node, place.type, place))


def pack_elements(code: Code, pack: Variable) -> list[Variable]:
    """A variable for each of its elements. It is the last parameter, or no argument could be deduced for it."""
    if (pack_elements, pack) not in code.known:
        assert code.instance
        declared = (code.instance.closure.node if code.instance.closure else code.instance.signature).parameters
        types = parameter_types(code.instance)[len(declared) - 1 :]
        elements = code.known[pack_elements, pack] = [replace(pack, is_pack=False) for _ in types]
        code.known.update(zip(elements, types, strict=True))
    found: list[Variable] = code.known[pack_elements, pack]
    return found


def _constant(code: Code, variable: Variable, type_: Type, is_foreign: bool = False) -> int | None:
    """The value of an integer that is constant. One whose address is taken still holds no other."""
    if not (
        variable.value and (type_.const or variable.storage == "constant") and is_integer(type_) and not type_.volatile
    ):
        return None
    if (_constant, variable) not in code.known:
        code.known[_constant, variable] = None  # for one that is defined in terms of itself
        inside = code.nested(at=0) if is_foreign else code
        value = inside.meaning(variable.value) if variable.enumeration else initializer(inside, type_, variable.value)
        is_demanded = is_foreign or variable.storage == "constant"
        code.known[_constant, variable] = evaluated(inside, value) if is_demanded else integer_in(value)
    found: int | None = code.known[_constant, variable]
    return found


def _static(code: Code, node: Node, entity: Held) -> Operation:
    variable, context = entity.variable, entity.context
    home = code.of(context) if context is not code.context else code
    type_ = home.variable_type(variable)
    doubt = doubt_in(context.owner.type if context.owner else tuple(context.bindings.values()))
    with code.view.unfolding(variable, not doubt) as goes_on:
        value = _constant(home, variable, type_, is_foreign=not isinstance(context, Instance)) if goes_on else None
    if variable.enumeration:
        named = as_type(context, Enumerators(variable.enumeration, context)) if variable.enumeration.name else None
        type_ = (
            named
            if named and is_scalar(named)
            else INT if value is None or value < 2**31 else UNSIGNED if value < 2**32 else LONG
        )
    if value is not None:
        return op.Constant(node, type_.bare, value)
    is_constant = variable.storage == "constant" or (type_.const and variable.value)
    if is_constant and (is_scalar(type_) or isinstance(type_, Unknown)):
        return op.Constant(node, type_.bare, Symbol((variable, context), doubt or Doubt.UNRESOLVED))
    return referent(op.Static(node, type_, variable, context))


def field(node: Node, holder: Place, entity: Held) -> Place:
    type_, name_ = held_type(entity), entity.variable.name
    is_mutable = (
        any("mutable" in each.head_words for each in entity.context.owner.scope.members_by_word.get(name_, ()))
        if entity.context.owner
        else False
    )
    bodies = [body for each in (holder.type, *bases_of(holder.type)) for body in bodies_of(each)]
    is_shadowed = len(bodies) > 1 and sum(each.variable.name == name_ for body in bodies for each in fields(body)) > 1
    type_ = type_.qualified(holder.type.const and not is_mutable, holder.type.volatile)
    return referent(op.Field(node, type_, holder, name_, entity.overlaps or is_shadowed))


def member_value(code: Code, node: Node, holder: Operation, entity: Entity, name_: str) -> Operation:
    """`holder.name`, where lookup has found `entity`."""
    type_ = holder.type
    if isinstance(holder, op.Builtin):
        return op.Builtin(node, UNSIGNED, holder.name, name_)
    place = materialized(code, holder)
    vector = next((each for each in (type_, *bases_of(type_)) if isinstance(each, Vector)), None)
    if vector and (vector is type_ or (isinstance(entity, Missing) and name_ in vector.fields)):
        return op.Field(node, vector.element.qualified(type_.const, type_.volatile), place, name_)
    options = entity.options if isinstance(entity, Several) else (entity,)
    found = [each for each in options if isinstance(each, Held)]
    if found and found[0].variable.storage != "local":
        constant = [_static(code, node, each) for each in found]
        return _any_of(node, constant, entity) if isinstance(entity, Several) else constant[0]
    types = tuple(dict.fromkeys(map(held_type, found)))
    if len(types) == 1:
        return field(node, place, found[0])
    doubt = entity.doubt if isinstance(entity, (Several, Missing)) else Doubt.UNRESOLVED
    vague = code.view.unknown(Doubt.UNRESOLVED if doubt is Doubt.INVALID else doubt, (type_.bare, name_), types)
    return op.Field(node, vague.qualified(type_.const, type_.volatile), place, name_, overlaps=True)


def member_entity(code: Code, node: Node, holder: Type, path: QualifiedName) -> Entity:
    """A qualifier names the base in which to look."""
    base = as_type(code.context, resolve(code.context, path[:-1], code.at(node), True)) if path[1:] else holder
    if path[1:] and not bodies_of(base or holder):
        base = next(
            (each for each in bases_of(holder) for body in bodies_of(each) if body.scope.name == path[-2].name), base
        )
    return member_of(base or holder, path[-1])
