"""Reads the head of a function or class. Unknown attribute macros do no harm here, as they would in a parser."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from resync.syntax.lexing import IDENTIFIER, angle_lists, blank, blank_all, closing, closing_angle, split_commas
from resync.syntax.vocabulary import ATTRIBUTES, CONTROL_WORDS

_ANY_NUMBER = 1000  # of arguments
_NOT_NAMES = ATTRIBUTES | CONTROL_WORDS
_NOT_NAMES |= {"", "decltype", "sizeof", "noexcept", "throw", "static_assert", "requires", "void", "int"}
_SPECIFIERS = {"static", "inline", "extern", "friend", "virtual", "explicit", "constexpr", '"C"'}
_SPECIFIERS |= {"__device__", "__host__", "__global__", "__forceinline__", "__noinline__", "__inline__"}

_TEMPLATE = re.compile(r"template(?<!\wtemplate)\s*<")
_MARK = re.compile(r"operator(?<!\woperator)\b\s*(?:\(\s*\)|[^(]*)|\(|<|=")
_REVERSED_NAME = re.compile(r"\s*(\w+(?:\s*~)?)?((?:\s*::\s*\w+)*)")
_AFTER_PARAMETERS = re.compile(
    r"\s*+(?:$|[:=&]|->|(?:const|volatile|noexcept|throw|override|final|requires|try)\b|__attr|[A-Z_]+\s*$)"
)
_WORD_OR_ATTRIBUTE = re.compile(r'\w+|"C"|\[\[[^][]*\]\]')
_CLASS = re.compile(r"(?<!enum )\b(?:struct|class|union)\b")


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


class ClassHead(NamedTuple):
    name: str
    bases: tuple[str, ...]
    template_parameters: tuple[str, ...]
    specialized_for: tuple[str, ...]  # the arguments of a specialization
    is_union: bool = False


@lru_cache(maxsize=20_000)
def parameter_name(parameter: str) -> str:
    if function := re.match(
        r"[^=(<]*?(?:\(\s*[*&]\s*(\w+)\s*\)|(\w+))\s*\((?!\s*[*&])", parameter
    ):  # `int (*step)(int)`
        return function[1] or function[2]
    words: list[str] = IDENTIFIER.findall(parameter.partition("=")[0])
    return words[-1] if words else ""


@lru_cache(maxsize=20_000)
def function_head(text: str) -> Head | None:
    template_parameters, written = _split_template(text)
    if written.lstrip().startswith(("typedef", "using")):
        return None
    head, position = written, 0  # `head` loses the template arguments passed on the way, and `written` the attributes
    while (mark := _MARK.search(head, position)) and mark[0] != "=":
        if mark[0] == "<":
            position = closing_angle(head, mark.start()) + 1
            head = blank(head, mark.start(), position)
            continue
        is_operator = mark[0] != "("
        open_ = head.find("(", mark.end()) if is_operator else mark.start()
        if open_ < 0:
            break
        close = closing(head, open_)
        position = close + 1
        name, qualifier, name_start = _name_before(head, mark.start())
        if is_operator:
            name_start = mark.start() if name else name_start
            name, qualifier = "".join(mark[0].split()), "" if name else qualifier
        tail = head[position:].strip()
        if name in _NOT_NAMES or close == len(head) or not _AFTER_PARAMETERS.match(tail):
            written = blank(written, name_start, position)
            continue
        parameters = [item for item in split_commas(head[open_ + 1 : close]) if item != "void"]
        return Head(
            name=name,
            qualifier=qualifier,
            template_parameters=template_parameters,
            returns=_without_specifiers(written[:name_start]),
            is_kernel="__global__" in head,
            on_device="__device__" in head or "__global__" in head,
            required=sum("=" not in item and "..." not in item for item in parameters),
            accepted=_ANY_NUMBER if any("..." in item for item in parameters) else len(parameters),
            name_start=name_start,
            open=open_,
            close=close,
            awaits_initializer=tail.startswith(":") and not tail.endswith((")", "}", ".")),
        )
    return None


def trailing_result(head: str) -> str:
    """The type after the `->` of a function or lambda, given the text between its name and its body."""
    after = head[closing(head, 0) + 1 :] if head.startswith("(") else head
    return after.partition("->")[2].strip()


def class_head(text: str) -> ClassHead | None:
    template_parameters, written = _split_template(text)
    written = " ".join(blank_attributes(written).split())
    head = blank_all(written, angle_lists(written))
    keyword = _CLASS.search(head)
    if not keyword or "=" in head[keyword.end() :]:
        return None
    name, *bases = map(parameter_name, re.split(r"(?<!:):(?!:)|,", re.sub(r"\bfinal\b", "", head[keyword.end() :])))
    specialized_for = arguments_after(name, written) if name else ()
    return ClassHead(name, tuple(bases), template_parameters, specialized_for, keyword[0] == "union")


def arguments_after(name: str, head: str) -> tuple[str, ...]:
    """The template arguments that follow a name in the head of a specialization."""
    match = re.search(rf"\b{re.escape(name)}\s*<", head) if "<" in head else None
    return tuple(split_commas(head[match.end() : closing_angle(head, match.end() - 1)])) if match else ()


def blank_attributes(text: str) -> str:
    for attribute in ATTRIBUTES:
        ranges, end = [], 0
        while (start := text.find(attribute, end)) >= 0:
            end = start + len(attribute)
            if call := re.compile(r"\s*\(").match(text, end):
                end = closing(text, call.end() - 1) + 1
                ranges.append((start, end))
        text = blank_all(text, ranges) if ranges else text
    return text


def _split_template(head: str) -> tuple[tuple[str, ...], str]:
    """The template parameters, and the head with them blanked."""
    parameters: list[str] = []
    while template := _TEMPLATE.search(head):
        close = closing_angle(head, template.end() - 1)
        parameters = split_commas(head[template.end() : close])
        head = blank(head, template.start(), close + 1)
    return tuple(parameters), head


def _name_before(head: str, end: int) -> tuple[str, str, int]:
    """The name that ends here, its nearest qualifier, and where they start. Matching backwards needs just one try."""
    match = _REVERSED_NAME.match(head[:end][::-1])
    assert match
    name = "".join((match[1] or "")[::-1].split())
    return name, parameter_name(match[2][::-1]), end - match.end()


def _without_specifiers(text: str) -> str:
    def keep(match: re.Match[str]) -> str:
        return " " if match[0] in _SPECIFIERS or match[0][0] == "[" else match[0]

    return " ".join(_WORD_OR_ATTRIBUTE.sub(keep, text).split())
