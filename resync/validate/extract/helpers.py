"""Makes a device function callable from the kernel in entry.h, which can only take an address.

A function is written beside the helper, with its parameters and under a name that nothing overloads. It leaves out
those that have defaults, so the one text calls both versions although a fix has added a mask.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from resync.syntax.lexing import IDENTIFIER
from resync.syntax.spellings import TemplateParameter
from resync.validate.extract.listing import Item
from resync.validate.extract.program import parameters_of
from resync.validate.outcomes import Cause, NotRun

FORWARDER, HEIR = "resync_forward", "resync_heir"


class Forwarder(NamedTuple):
    text: str
    parameters: tuple[str, ...]  # the names of the kernel's


def open_parameters(function: Item) -> list[TemplateParameter]:
    """What `template-arguments` gives values for: those of its classes, and then its own."""
    return [parameter for each in (*function.classes, function) for parameter in each.template_parameters]


def forwarder(helper: Item) -> Forwarder:
    head = helper.declaration.head
    assert head
    if head.is_conversion or helper.name.lstrip("~") == (helper.parent.name if helper.parent else head.owner_name):
        raise NotRun("it runs only from a kernel: it is a constructor or conversion", cause=Cause.NO_USER)
    if any(each.arguments is not None for each in head.qualifier):
        raise NotRun("it runs only from a kernel: it is defined outside its class template", cause=Cause.NO_USER)
    own = _passed(helper, ())
    names = [each.name + "..." * each.is_pack for each in head.template_parameters if each.name]
    arguments = head.specializes or names
    callee = (
        "template " * bool(arguments and helper.parent)
        + helper.name
        + (f"<{', '.join(arguments)} >" if arguments else "")
    )
    receiver, given = _receiver(helper, own)
    listed = ", ".join({**given, **own}.values())
    template = ", ".join(map(_spelled, head.template_parameters))
    text = f"{'public: ' * bool(helper.parent)}{f'template <{template} >' * bool(template)} static __device__ auto "
    text += f"{FORWARDER}({listed}) {{ return {receiver}{callee}({', '.join(own)}); }}"
    if head.qualifier:  # in an heir, the names of its class's types mean what they do in the member
        text = f"struct {HEIR} : {_owner(helper)} {{ {text} }};"
    result = next(name for name in ("result", "returned", "resync_result") if name not in {**given, **own})
    return Forwarder(text, (result, *given, *own))


def forwarder_address(helper: Item, arguments: Sequence[str]) -> str:
    rest, bound, path = list(arguments), dict[str, str](), []
    for each in (*helper.classes, helper):
        count = len(each.template_parameters)
        own, rest = rest[:count], rest[count:]
        bound |= {parameter.name: text for parameter, text in zip(each.template_parameters, own, strict=False)}
        if each.class_head and each.class_head.specializes is not None:
            own = [substituted(text, bound) for text in each.class_head.specializes]
        path.append((FORWARDER if each is helper else each.name) + (f"<{', '.join(own)} >" if own or count else ""))
    return "&" + "::".join([*[HEIR] * bool(_owner(helper)), *path])


def substituted(text: str, bound: dict[str, str]) -> str:
    return IDENTIFIER.sub(lambda name: name[0] if is_qualified(name) else bound.get(name[0], name[0]), text)


def is_qualified(name: re.Match[str]) -> bool:
    return (
        name.string[max(name.start() - 40, 0) : name.start()]
        .rstrip()
        .removesuffix("template")
        .rstrip()
        .endswith(("::", ".", "->"))
    )


def _owner(helper: Item) -> str:
    """The class of a member that is defined outside it."""
    return "::".join(each.name for each in helper.declaration.head.qualifier) if helper.declaration.head else ""


def _receiver(helper: Item, taken: dict[str, str]) -> tuple[str, dict[str, str]]:
    """What stands before the callee's name, and the parameters that this needs."""
    head, owner = helper.declaration.head, helper.parent
    if outer := _owner(helper):
        return f"self.{outer}::", {"self": f"{outer}& self"}
    if not owner or not head:
        return "".join(f"::{name}" for name in helper.declaration.namespaces) + "::", {}
    if "static" in head.specifiers:
        return f"{owner.name}::", {}
    constructors = [each for each in owner.members if each.name == owner.name and each.runs_on_device]
    lists = [_passed(each, tuple(taken)) for each in constructors if not each.template_parameters]
    lists = [each for each in lists if not any(owner.name in IDENTIFIER.findall(text) for text in each.values())]
    if given := max(lists, key=len, default=None):
        return f"{owner.name}({', '.join(given)}).", given
    return "self.", {"self": f"{owner.name}& self"}


def _passed(function: Item, taken: Sequence[str]) -> dict[str, str]:
    """The declaration of each parameter that has no default, by its name."""
    code, found = function.declaration.code, {}
    for index, each in enumerate(parameters_of(function)):
        name = each.name or f"_{index}"
        name += "_" * (name in taken)
        start = max(code.rfind(mark, 0, each.start) for mark in "(,") + 1  # the parser passes over a `typename`
        if not each.value and each.name:
            found[name] = (
                code[start : each.name_start] + name + code[each.name_start + len(each.name) : each.declarator_end]
            )
        elif not each.value:
            found[name] = f"std::enable_if_t<true, {code[start : each.end]} > {name}"
    return found


def _spelled(parameter: TemplateParameter) -> str:
    kind = {"type": "class", "template": "template <class...> class"}.get(parameter.kind, parameter.type)
    return f"{kind}{'...' * parameter.is_pack} {parameter.name}" + f" = {parameter.default}" * bool(parameter.default)
