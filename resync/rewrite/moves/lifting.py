"""Moves a local's declaration out of a guard, so that it lives across a cut."""

from __future__ import annotations

import re
from dataclasses import replace

from resync.model.nodes import (
    Assign,
    Binary,
    Braces,
    Call,
    Cast,
    Conditional,
    Constant,
    Declare,
    Evaluate,
    Expr,
    If,
    Index,
    Jump,
    Lambda,
    Loop,
    Member,
    Name,
    Node,
    PackExpansion,
    Unary,
    Variable,
    enclosing_lambda,
)
from resync.rewrite.moves.conditions import operand
from resync.rewrite.moves.shadowing import Namesakes, scope_of
from resync.rewrite.moves.speculation import IdleThreads, is_harmless
from resync.rewrite.text.draft import Draft, InsideMacro, Obstacle
from resync.rewrite.text.style import relative
from resync.semantics import operations as op
from resync.semantics.code import Code, walk
from resync.semantics.constants import evaluated
from resync.semantics.declarations import is_deduced
from resync.semantics.effects import keeps_itself
from resync.semantics.escape import full_expression
from resync.semantics.lifetimes import can_be_set_later, has_blank
from resync.semantics.names import written_type
from resync.semantics.types import (
    Array,
    Enumerated,
    Number,
    Pointer,
    Reference,
    Type,
    Unknown,
    decayed,
    innermost,
    is_integer,
    is_scalar,
    without_reference,
)
from resync.semantics.variables import demanded_constants
from resync.source import Span
from resync.syntax.lexing import without_word, words_in

_ATTRIBUTE = re.compile(r"\s*[\w\[]")
_QUALIFIER = re.compile(r"\bconst\b|&")
_OWN_CONST = re.compile(r"\s*\bconst\b(?=[\w\s]*(?:\)|$))")


class Lifter:
    def __init__(self, draft: Draft, idle: IdleThreads) -> None:
        self.draft, self.function, self.meaning, self.idle = draft, draft.function, draft.meaning, idle
        self.renamed: dict[Variable, str] = {}
        self.lifted_names: set[str] = set()
        self.namesakes = Namesakes(draft.meaning)

    def is_free(self, declaration: Declare) -> bool:
        """It can leave its guard as it is, and move above the guarded statements before it."""
        can_run = self.idle.can_run(self.meaning.effects(declaration), declaration.variables)
        is_folded = bool(declaration.variables) and all(map(self.is_worked_out_by_compiler, declaration.variables))
        return is_folded or (can_run and self.is_settled(declaration))

    def is_worked_out_by_compiler(self, variable: Variable) -> bool:
        """So it cannot fault, whatever it divides by or calls."""
        if not all(_is_folded(code, variable) for code in self.meaning.codes_at(variable)):
            return False
        effects = replace(self.meaning.effects(variable), may_fault=False)
        return self.is_constant(variable) and self.idle.can_run(effects, [variable])

    def can_stay(self, declaration: Declare) -> bool:
        """It can leave its guard where it stands, though idle threads get garbage from it."""
        effects = self.meaning.effects(declaration)
        return is_harmless(effects, declaration.variables) and not effects.reads_memory and self.is_settled(declaration)

    def is_settled(self, declaration: Declare) -> bool:
        values = (each.value for each in declaration.variables if each.storage == "local")
        return not any(self.meaning.may_differ(each) for each in values if each)

    def widen_scope(self, variable: Variable, scope: Node) -> None:
        """Rename a variable if its name would clash in the scope that it moves to."""
        is_taken = scope_of(variable) is not scope and variable.name in self.lifted_names
        if is_taken or self.namesakes.clash_with(variable, scope):
            if variable.storage == "static" and "extern" in words_in(self.function.text(variable.parent or variable)):
                raise Obstacle(f"outside its braces, `extern` `{variable.name}` would hide another", "rename that one")
            name = self.renamed[variable] = self.draft.fresh(f"inner_{variable.name}", f"own_{variable.name}")
            self.respell(variable, name)
            declared = self.draft.range_of(variable.name_start, variable.name_start + len(variable.name))
            self.draft.replace_range(*declared, name)
        self.lifted_names.add(variable.name)

    def respell(self, variable: Variable, name: str, is_pointer: bool = False) -> None:
        if self.namesakes.unread_uses(variable.name, scope_of(variable) or self.function.body):
            raise Obstacle(
                f"`{variable.name}` has to be spelled in another way, and a pragma or code for another build names it",
                "declare it ahead of the guard, under a name of its own",
            )
        for use in variable.uses:
            spelling = self.function.expansion.spelling(use.start, use.end)
            span = spelling.span if spelling and not spelling.macro else None
            text = f"(*{name})" if is_pointer else name
            if not span or self.draft.source[span.start : span.end] != variable.name:
                self.draft.replace_range(*self.draft.range_of(use.start, use.start + 1), text)
            elif is_pointer and not self.function.expansion.trail(use.start):
                self.dereference(use, span, name)
            else:
                self.draft.edit_at(span, text)

    def dereference(self, use: Name, span: Span, name: str) -> None:
        holder = use.parent
        if isinstance(holder, Member) and self.draft.source[span.end] == ".":
            self.draft.edit_at(span._replace(end=span.end + 1), f"{name}->")
        else:
            is_bare = isinstance(holder, Assign) and holder.value
            self.draft.edit_at(span, f"*{name}" if is_bare else f"(*{name})")

    def obstacle_to_split(self, variable: Variable) -> str | None:
        """Why it cannot be declared first and set later."""
        codes, name = self.meaning.codes_at(variable), variable.name
        if not name:
            return "a structured binding cannot be declared first and bound later"
        is_pointer = self.becomes_pointer(variable)
        if any(isinstance(code.variable_type(variable), Reference) for code in codes) and not self.is_bound_plainly(
            variable
        ):
            return f"the reference `{name}` cannot be declared first and bound later"
        if is_pointer and self.is_copied_by_lambda(variable):
            return f"the reference `{name}` cannot become a pointer, since a lambda copies what it refers to"
        if self.is_needed_as_constant(variable):
            return f"`{name}` may be needed as a constant, and cannot be declared first and assigned later"
        if any(_lends_its_const(code, variable) for code in codes):
            return f"without its `const`, `{name}` would choose another instance of a template"
        if self.has_attribute(variable):
            return f"`{name}` has an attribute, and cannot be declared first and assigned later"
        if not is_pointer and not all(_can_split(code, variable) for code in codes):
            return f"`{name}` cannot be declared first and assigned later"
        if is_deduced(variable.type) and not self.deduced(variable):
            return f"the type of `{name}` is `auto`, and cannot be spelled out"
        return None

    def is_constant(self, variable: Variable) -> bool:
        """C++ may let it size an array, or be a template's argument."""
        if not variable.value or not self.meaning.is_always(variable, _may_be_constant):
            return False
        effects = self.meaning.effects(variable.value)
        read = (each for each in effects.reads if isinstance(each, Variable) and each is not variable)
        is_fixed = not (effects.names_thread or effects.primitives or (effects.reads_memory and not effects.unknown))
        return is_fixed and all(each.storage != "parameter" and self.is_constant(each) for each in read)

    def is_needed_as_constant(self, variable: Variable) -> bool:
        """Unless each mention, in any build, declares it or is understood to read it as the program runs."""
        if not self.is_constant(variable):
            return False
        _, start, end = self.function.span(scope_of(variable) or self.function.body)
        mention = re.compile(rf"\b{variable.name}\b(?!\s*=[^=])")
        written = {each.start() for each in mention.finditer(self.draft.unit.file.uncommented, start, end)}
        plain = [each for each in variable.uses if _is_read_at_run_time(each)]
        return plain != variable.uses or not written <= {self.function.span(each).start for each in plain}

    def is_copied_by_lambda(self, variable: Variable) -> bool:
        return not all(each.by_reference.get(variable, True) for each in self.function.body.find(Lambda))

    def has_attribute(self, variable: Variable) -> bool:
        """Behind its declarator, where the model does not keep it."""
        end = self.function.expansion.outer(variable.declarator_end - 1, variable.declarator_end).end
        return bool(_ATTRIBUTE.match(self.draft.unit.file.uncommented, end))

    def bindings(self, variable: Variable) -> list[op.Operation]:
        return [each.value for each in self.meaning.operations(variable) if isinstance(each, op.Initialize)]

    def becomes_pointer(self, variable: Variable) -> bool:
        return variable.type.is_reference and not any(map(_is_of_temporary, self.bindings(variable)))

    def is_bound_plainly(self, variable: Variable) -> bool:
        """In every instance to a place that `&` can take the address of, or in every one to a temporary."""
        bindings, written = self.bindings(variable), variable.type
        is_plain = written.is_reference and not written.extents and not isinstance(variable.value, Braces)
        is_understood = all(isinstance(each, op.Address) and not _is_expiring(each) for each in bindings)
        return is_plain and is_understood and len(set(map(_is_of_temporary, bindings))) == 1

    def deduced(self, variable: Variable) -> str | None:
        def declared(code: Code) -> Type:
            type_ = without_reference(code.variable_type(variable))
            return type_ if self.becomes_pointer(variable) else type_.bare

        return self.meaning.spelled(variable, declared)

    def split(self, declaration: Declare) -> tuple[list[str], list[str]]:
        """The declarations without their initializers, and the assignments that take their place."""
        draft, declared, assigned = self.draft, [], []
        specifiers = draft.text_of(draft.range(declaration)[0], draft.range(declaration.variables[0])[0])
        for variable in declaration.variables:
            if obstacle := self.obstacle_to_split(variable):
                raise Obstacle(obstacle, "move the declaration above the guard, or below the last barrier")
            name, value = self.renamed.get(variable, variable.name), variable.value
            text = self.without_initializer(variable, specifiers, name)
            if value and self.becomes_pointer(variable):
                assigned.append(f"{name} = &{operand(draft, value)};")
                self.respell(variable, name, is_pointer=True)
            elif value and self.meaning.is_always(variable, lambda type_: isinstance(type_, Array)):
                text = text.replace("[]", f"[{len(value.children())}]", 1) + " = {}"
                assigned += self.elements(variable, name, value)
            elif value:
                assigned += relative(
                    f"{name}{self.assignment(variable, text.removesuffix(name).strip())};", draft.indent(declaration)
                )
            declared.append(f"{text};")
        return declared, assigned

    def without_initializer(self, variable: Variable, specifiers: str, name: str) -> str:
        written, is_pointer = variable.type, self.becomes_pointer(variable)
        if is_deduced(written):
            return f"{self.deduced(variable)} {'*' * is_pointer}{name}"
        self.check_shows_qualifiers(variable)
        declarator = _OWN_CONST.sub(
            "", self.draft.text_of(*self.draft.range_of(variable.start, variable.declarator_end))
        )
        if not is_pointer and not any(layer.kind == "*" for layer in written.layers):
            specifiers = without_word(specifiers, "const")
        if written.is_reference and not is_pointer:
            return f"{specifiers.rstrip()} {re.sub(r'&+ *', '', declarator)}"
        return specifiers + (re.sub("&+", "*", declarator) if is_pointer else declarator)

    def check_shows_qualifiers(self, variable: Variable) -> None:
        """A `const` or an `&` that has to go cannot be taken out of a macro."""
        expansion, declaration = self.function.expansion, variable.parent
        assert isinstance(declaration, Declare)
        parts = (declaration.start, declaration.variables[0].start), (variable.start, variable.declarator_end)
        for found in (each for part in parts for each in _QUALIFIER.finditer(expansion.text, *part)):
            if trail := expansion.trail(found.start()):
                raise InsideMacro(self.function, trail[0][0])

    def assignment(self, variable: Variable, type_: str) -> str:
        draft, end = self.draft, variable.declarator_end
        written = draft.text_of(draft.range_of(end - 1, end)[1], draft.range(variable)[1])
        if written.lstrip().startswith("="):
            return written
        inside = written.strip()[1:-1]
        if not self.meaning.is_always(variable, is_scalar):
            return f" = {type_}{written.strip()}"
        if not inside.strip():
            return " = {}"
        return f" = {inside}" if self.converts_implicitly(variable) else f" = ({type_})({inside})"

    def converts_implicitly(self, variable: Variable) -> bool:
        """`T x(a)` and `T x{a}` allow conversions that `x = a` does not."""
        items = variable.value.items if isinstance(variable.value, Braces) else [variable.value]
        given = (type_ for each in items if each for type_ in self.meaning.types(each))
        return all(isinstance(decayed(each), (Number, Pointer)) for each in (*given, *self.meaning.types(variable)))

    def elements(self, variable: Variable, name: str, value: Expr) -> list[str]:
        types = self.meaning.types(variable)

        def fills(item: Expr) -> bool:
            """With braces left out, an item may set only the first field of an element."""
            pairs = zip(map(innermost, types), self.meaning.types(item), strict=True)
            is_alike = all(is_scalar(wanted) or wanted.bare is given.bare for wanted, given in pairs)
            return isinstance(item, Braces) or (is_alike and not isinstance(item, PackExpansion))

        def assignments(target: str, node: Expr, depth: int) -> list[str]:
            if depth == 0 and fills(node):
                return [f"{target} = {self.draft.text(node)};"]
            if depth == 0 or not isinstance(node, Braces) or node.is_designated:
                raise Obstacle(
                    f"the array `{name}` cannot be declared first and filled later",
                    "move the declaration above the guard, or below the last barrier",
                )
            return [
                line
                for index, item in enumerate(node.items)
                for line in assignments(f"{target}[{index}]", item, depth - 1)
            ]

        is_zeroed = all(isinstance(n, Braces) or (isinstance(n, Constant) and n.value == 0) for n in value.walk())
        return [] if is_zeroed else assignments(name, value, sum(layer.kind == "[]" for layer in variable.type.layers))


def _is_folded(code: Code, variable: Variable) -> bool:
    made = code.meaning(variable)
    is_known = isinstance(made, op.Initialize) and evaluated(code, made.value) is not None
    return is_known or variable.name in demanded_constants(code)


def _may_be_constant(type_: Type) -> bool:
    return type_.const and (is_integer(type_) or isinstance(type_, (Enumerated, Unknown)))


def _is_read_at_run_time(use: Name) -> bool:
    inner: Node = use
    while isinstance(holder := inner.parent, (Assign, Binary, Call, Cast, Conditional, Index, Member, Unary)):
        inner = holder
    if enclosing_lambda(use) is not enclosing_lambda(use.variable or use):
        return False
    if isinstance(holder, Variable):
        return inner is holder.value and holder.storage == "local" and not holder.type.const
    return isinstance(holder, (Evaluate, Jump, Loop)) or (isinstance(holder, If) and not holder.is_constexpr)


def _lends_its_const(code: Code, variable: Variable) -> bool:
    """To a parameter that has it only by deduction, as `T&` may."""
    wholes = (full_expression(code, each) for each in variable.uses) if code.variable_type(variable).const else ()
    for call in (each for whole in wholes if whole for each in walk(whole) if isinstance(each, op.Invoke)):
        for given, parameter in zip(call.arguments, call.callee.signature.parameters, strict=False):
            place = _object_bound(given)
            if isinstance(place, op.Local) and place.variable is variable and not parameter.type.const:
                return True
    return False


def _object_bound(binding: op.Operation) -> op.Operation | None:
    """The whole of it, where that is to one of its fields."""
    place = binding.place if isinstance(binding, op.Address) else None
    while isinstance(place, op.Field):
        place = place.holder
    return place


def _is_expiring(binding: op.Operation) -> bool:
    return isinstance(place := _object_bound(binding), op.Pointee) and place.is_expiring


def _is_of_temporary(binding: op.Operation) -> bool:
    return isinstance(_object_bound(binding), op.Temporary)


def _can_split(code: Code, variable: Variable) -> bool:
    made, written = code.meaning(variable), variable.type
    if not variable.value:
        return has_blank(code, code.variable_type(variable), variable)
    # Only a `const` that is written here can be taken off.
    layers = tuple(layer for layer in written.layers if layer.kind not in ("&", "&&"))
    base = written_type(code.context, written._replace(const=False, layers=()), variable.start)
    type_ = (
        without_reference(code.variable_type(variable)).bare
        if is_deduced(written) or any(each.kind == "*" for each in layers)
        else base
    )
    is_hidden_array = isinstance(base, Array)
    return (
        isinstance(made, op.Initialize)
        and not is_hidden_array
        and can_be_set_later(code, type_, variable)
        and not keeps_itself(code, made.value)
    )
