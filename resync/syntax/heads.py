"""Reads the head of a function or class. Unknown attribute macros do no harm here, as they would in a parser."""

from __future__ import annotations

import re
from typing import NamedTuple

from resync.syntax.lexing import IDENTIFIER, blank, closing, closing_angle, split_commas

ATTRIBUTES = (
    "__launch_bounds__|__attribute__|__align__|alignas|__declspec|__cluster_dims__|__maxnreg__|_Pragma|__pragma"
)
_NOT_A_NAME = re.compile(rf"{ATTRIBUTES}|decltype|sizeof|noexcept|throw|static_assert|requires|void|int")
_TEMPLATE = re.compile(r"\btemplate\s*<")
_MARK = re.compile(r"\boperator\b\s*(?:\(\s*\)|[^(]*)|[(<=]")
_NAME_BEFORE = re.compile(r"((?:\w+\s*::\s*)*)(~?\s*[A-Za-z_]\w*)?\s*$")
_AFTER_PARAMETERS = re.compile(
    r"\s*(?:$|[:=&]|->|(?:const|volatile|noexcept|throw|override|final|requires|try)\b|__attr|[A-Z_]+\s*$)"
)
_SPECIFIER = re.compile(
    r"\b(?:static|inline|extern|friend|virtual|explicit|constexpr|__(?:device|host|global|forceinline|noinline|inline)__)\b"
    r'|"C"|\[\[.*?\]\]'
)
_CLASS = re.compile(r"(?<!enum )\b(struct|class|union)\b([^=]*)$")


class Head(NamedTuple):
    name: str
    qualifier: str  # the class or namespace in `Owner::name`
    template_parameters: tuple[str, ...]  # as written, defaults and all
    returns: str
    is_kernel: bool
    on_device: bool
    required: int
    accepted: int
    name_start: int
    open: int
    close: int
    awaits_initializer: bool  # the head stops at a member's name, as in `Pair() : first`


def split_template(head: str) -> tuple[tuple[str, ...], str]:
    """The template parameters, and the head with them blanked."""
    parameters: list[str] = []
    while template := _TEMPLATE.search(head):
        close = closing_angle(head, template.end() - 1)
        parameters = split_commas(head[template.end() : close])
        head = blank(head, template.start(), min(close + 1, len(head)))
    return tuple(parameters), head


def parameter_name(parameter: str) -> str:
    return str(["", *IDENTIFIER.findall(parameter.split("=")[0])][-1])


def function_head(text: str) -> Head | None:
    template_parameters, head = split_template(text)
    if head.lstrip().startswith(("typedef", "using")):
        return None
    written, position = head, 0
    while mark := _MARK.search(head, position):
        if mark[0] == "=":
            return None
        if mark[0] == "<":
            position = min(closing_angle(head, mark.start()) + 1, len(head))
            head = blank(head, mark.start(), position)
            continue
        open_ = mark.start() if mark[0] == "(" else head.find("(", mark.end())
        if open_ < 0:
            return None
        close = closing(head, open_)
        position = close + 1
        before = _NAME_BEFORE.search(head, max(0, len(head[: mark.start()].rstrip()) - 200), mark.start())
        assert before
        name = "".join((before[2] or "").split()) if mark[0] == "(" else "".join(mark[0].split())
        if not name or _NOT_A_NAME.fullmatch(name) or not _AFTER_PARAMETERS.match(head, min(position, len(head))):
            written = blank(written, before.start(2) if before[2] else open_, min(position, len(head)))
            continue
        parameters = [item for item in split_commas(head[open_ + 1 : close]) if item != "void"]
        variadic = any("..." in item for item in parameters)
        name_start = before.start() if mark[0] == "(" or not before[2] else mark.start()
        tail = head[position:].strip()
        return Head(
            name,
            ["", *IDENTIFIER.findall(before[1])][-1],
            template_parameters,
            " ".join(_SPECIFIER.sub(" ", written[:name_start]).split()),
            "__global__" in head,
            "__device__" in head or "__global__" in head,
            sum("=" not in item and "..." not in item for item in parameters),
            1000 if variadic else len(parameters),
            name_start,
            open_,
            close,
            tail.startswith(":") and not tail.endswith((")", "}", ".")),
        )
    return None


def class_head(head: str) -> tuple[str, tuple[str, ...]] | None:
    """The name and bases."""
    head = re.sub(rf"\b(?:{ATTRIBUTES})\s*\((?:[^()]|\([^()]*\))*\)|\bfinal\b", " ", " ".join(head.split()))
    while (angle := head.find("<")) >= 0:
        head = head[:angle] + head[closing_angle(head, angle) + 1 :]
    if not (match := _CLASS.search(head)):
        return None
    name, *bases = re.split(r"(?<!:):(?!:)|,", match[2])
    return parameter_name(name), tuple(map(parameter_name, bases))
