"""The functions that an operation on a template's unknown type may turn out to call."""

from __future__ import annotations

from resync.model.survey import is_called_unnamed, may_run_on_device, owner_name
from resync.semantics import operations as op
from resync.semantics.code import Code, walk
from resync.semantics.declarations import (
    body_of,
    operations_in,
)
from resync.semantics.scopes import Instance
from resync.semantics.signatures import generic_instance, head_of
from resync.semantics.types import Doubt, Type
from resync.syntax.outline import Declaration


def may_be_hidden_as(function: Declaration, hidden: str) -> bool:
    """It may be what a `Presumed` stands for."""
    head, is_constructor = head_of(function), function.name == owner_name(function)
    match hidden:
        case "from":
            return head.is_conversion
        case "~":
            return function.name.startswith("~")
        case "default":
            return is_constructor and function.takes(0)
        case "copy":
            return is_constructor and function.takes(1) and function.name in function.code[head.open : head.close]
        case "to":
            return is_constructor and function.takes(1) and "explicit" not in head.specifiers
    return function.name == hidden


def open_rivals(code: Code, hidden: str) -> list[Instance] | None:
    """What may run on a type that a template is given in a way that was not traced: a number, or a class in view."""
    view = code.view

    def gather() -> list[Instance]:
        unnamed = view.remember(
            open_rivals,
            lambda: [d for u in view.visible for d in view.project.outlines[u].functions if is_called_unnamed(d)],
        )
        return [
            generic_instance(view, d)
            for d in unnamed
            if d.has_body and may_run_on_device(d) and may_be_hidden_as(d, hidden)
        ]

    found: list[Instance] | None = view.remember((open_rivals, hidden), gather) if hidden else None
    return found


def scalar_types(code: Code) -> set[Type]:
    """The open types whose objects a function uses in a way that no class in view allows."""
    if scalar_types not in code.known:
        wholes = (
            operations_in(code, body_of(code))
            if code.instance and code.instance.declaration.has_body and not open_rivals(code, "from")
            else ()
        )
        uses = (
            each
            for whole in wholes
            for each in walk(whole)
            if isinstance(each, op.Presumed) and each.doubt is Doubt.OPEN
        )
        needed = (
            each
            for each in uses
            if each.hidden == "from" or (each.hidden.startswith("operator") and each.hidden != "operator=")
        )
        code.known[scalar_types] = {
            given.type.bare for each in needed if not open_rivals(code, each.hidden) for given in each.given
        }
    found: set[Type] = code.known[scalar_types]
    return found
