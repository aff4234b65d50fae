"""Reads the head of a function or class. Unknown attribute macros do no harm here, as they would in a parser."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from resync.syntax.lexing import angle_lists, blank, blank_all, closing, closing_angle, split_commas, words_in
from resync.syntax.spellings import QualifiedName, TemplateParameter, read_name, read_template_parameter, read_type
from resync.syntax.vocabulary import ATTRIBUTES, CONTROL_WORDS

_ANY_NUMBER = 1000  # of arguments
_NOT_NAMES = ATTRIBUTES | CONTROL_WORDS
_NOT_NAMES |= {"", "decltype", "sizeof", "noexcept", "throw", "static_assert", "requires", "void", "int"}
_SPECIFIERS = {"static", "inline", "extern", "friend", "virtual", "explicit", "constexpr", '"C"'}
_SPECIFIERS |= {"__device__", "__host__", "__global__", "__forceinline__", "__noinline__", "__inline__"}
_TRAILERS = {"const", "volatile", "override", "final", "default", "delete"}
_TEMPLATE = re.compile(r"template(?<!\wtemplate)\s*<")
_MARK = re.compile(r"operator(?<!\woperator)\b\s*(?:\(\s*\)|[^(]*)|\(|<|=")
_REVERSED_NAME = re.compile(r"\s*(\w+(?:\s*~)?)?((?:\s*::\s*\w+)*)")
_AFTER_PARAMETERS = re.compile(
    r"\s*+(?:$|[:=&]|->|(?:const|volatile|noexcept|throw|override|final|requires|try)\b|__attr|[A-Z_]+\s*$)"
)
_TRAILER = re.compile(r"(?:[\w\s&=]|\([^()]*\))*")
_CONVERSION = re.compile(r"operator\s+(?!new\b|delete\b)([\w:].*)", re.S)
_WORD_OR_ATTRIBUTE = re.compile(r'\w+|"C"|\[\[[^][]*\]\]')
_CLASS = re.compile(r"(?<!enum )\b(?:struct|class|union)\b")
_ACCESS = re.compile(r"\b(?:public|protected|private|virtual)\b")

Parameters = tuple[TemplateParameter, ...]


class Head(NamedTuple):
    name: str
    qualifier: QualifiedName  # the class or namespace in `Owner::name`
    owner_parameters: Parameters  # those of that class, as this head names them
    template_parameters: Parameters
    specializes: tuple[str, ...] | None  # for an explicit specialization, the arguments that it spells out
    returns: str  # for a conversion, the type that it gives
    specifiers: frozenset[str]  # those after the parameters too, with "&" or "&&" for a reference qualifier
    required: int
    accepted: int
    name_start: int
    open: int
    close: int
    awaits_initializer: bool  # the head stops at a member's name, as in `Pair() : first`

    @property
    def is_kernel(self) -> bool:
        return "__global__" in self.specifiers

    @property
    def on_device(self) -> bool:
        return "__device__" in self.specifiers or "__global__" in self.specifiers

    @property
    def is_conversion(self) -> bool:
        return "conversion" in self.specifiers

    @property
    def owner_name(self) -> str:
        return self.qualifier[-1].name if self.qualifier else ""


class ClassHead(NamedTuple):
    name: str
    bases: tuple[str, ...] = ()  # as written
    template_parameters: Parameters = ()
    specializes: tuple[str, ...] | None = None  # the arguments of a specialization
    is_union: bool = False


@lru_cache(maxsize=20_000)
def function_head(text: str) -> Head | None:
    lists, written = split_templates(text)
    if written.lstrip().startswith(("typedef", "using")):
        return None
    head, position = written, 0  # `head` loses the template arguments passed on the way, and `written` the attributes
    while (mark := _MARK.search(head, position)) and mark[0] != "=":
        if mark[0] == "<":
            position = closing_angle(head, mark.start()) + 1
            head = blank(head, mark.start(), position)
            continue
        open_ = mark.start() if mark[0] == "(" else head.find("(", mark.end())
        if open_ < 0:
            break
        close = closing(head, open_)
        position = close + 1
        name, name_start = _name_before(head, mark.start())
        if mark[0] != "(":
            name, name_start = "".join(mark[0].split()), mark.start() if name else name_start
        if name not in _NOT_NAMES and close < len(head) and _AFTER_PARAMETERS.match(head[position:].strip()):
            return _head(name, lists, written, name_start, open_, close)
        if name != "decltype":
            written = blank(written, name_start, position)
    return None


def _head(name: str, lists: list[Parameters], written: str, name_start: int, open_: int, close: int) -> Head:
    path, tail = read_name(written[name_start:open_]), written[close + 1 :].strip()
    of_owner, own = _shared_out(lists, path[:-1])
    parameters = [item for item in split_commas(written[open_ + 1 : close]) if item != "void"]
    conversion = _CONVERSION.search(written, name_start, open_)
    return Head(
        name=name,
        qualifier=path[:-1],
        owner_parameters=of_owner,
        template_parameters=own or (),
        specializes=((path[-1].arguments if path else None) or ()) if own == () else None,
        returns=conversion[1].strip() if conversion else _without_specifiers(written[:name_start]),
        specifiers=_specifiers(written[:name_start], tail) | ({"conversion"} if conversion else set()),
        required=sum("=" not in item and "..." not in item for item in parameters),
        accepted=_ANY_NUMBER if any("..." in item for item in parameters) else len(parameters),
        name_start=name_start,
        open=open_,
        close=close,
        awaits_initializer=tail.startswith(":") and not tail.endswith((")", "}", ".")),
    )


def _shared_out(lists: list[Parameters], qualifier: QualifiedName) -> tuple[Parameters, Parameters | None]:
    """The template parameters of the classes in a qualifier, and the function's own if it has a list."""
    arguments = [segment.arguments for segment in qualifier if segment.arguments is not None]
    words = words_in(" ".join(text for listed in arguments for text in listed))
    count = sum(not listed or listed[0].name in words for listed in lists[: len(arguments)])
    return tuple(each for listed in lists[:count] for each in listed), lists[-1] if lists[count:] else None


def _specifiers(before: str, tail: str) -> frozenset[str]:
    trailer = _TRAILER.match(tail)
    after = trailer[0] if trailer else ""
    reference = {"&&"} if "&&" in after else {"&"} if "&" in after else set()
    return (words_in(before) & _SPECIFIERS) | (words_in(after) & _TRAILERS) | reference


def trailing_result(head: str) -> str:
    """The type after the `->` of a function or lambda, given the text between its name and its body."""
    after = head[closing(head, 0) + 1 :] if head.startswith("(") else head
    return re.sub(r"\b(?:override|final)\b|;", "", after.partition("->")[2]).strip()


def class_head(text: str) -> ClassHead | None:
    lists, written = split_templates(text)
    written = " ".join(re.sub(r"\bfinal\b", "", blank_attributes(written)).split())
    head = blank_all(written, angle_lists(written))
    keyword = _CLASS.search(head)
    if not keyword or "=" in head[keyword.end() :]:
        return None
    colon = re.compile(r"(?<!:):(?!:)|$").search(head, keyword.end())
    assert colon
    named = read_type(written[keyword.end() : colon.start()])
    name, arguments = (read_name(named.base) or [("", None)])[-1] if named else ("", None)
    bases = tuple(_ACCESS.sub("", base).strip() for base in split_commas(written[colon.end() :]))
    return ClassHead(name, bases, lists[-1] if lists else (), arguments, keyword[0] == "union")


def without_contents(member: str) -> str:
    """A declaration outside functions, less a table's contents or a class's body, whose members are in its scope."""
    member = re.sub(r"\bmutable\b", "", member)
    if (brace := member.find("{")) < 0 or re.match(r"\s*(?:typedef\s+)?enum\b", member):
        return member
    before, after = member[:brace], member[closing(member, brace) + 1 :]
    if (head := class_head(before)) and (keyword := _CLASS.search(before)):
        declarator = re.match(r"\s*(\w*)", after)
        return f"{before[: keyword.start()]} struct {head.name or (declarator[1] if declarator else '')} {after}"
    return f"{before} {{}} {after}" if "[" in before else member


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


def launch_bound(head: str) -> str:
    """The first argument of a kernel's `__launch_bounds__`, if it has one."""
    attribute = re.search(r"__launch_bounds__\s*\(", head)
    arguments = split_commas(head[attribute.end() : closing(head, attribute.end() - 1)]) if attribute else []
    return arguments[0] if arguments else ""


def split_templates(head: str) -> tuple[list[Parameters], str]:
    """Each list of template parameters, and the head with them blanked."""
    lists = []
    while template := _TEMPLATE.search(head):
        close = closing_angle(head, template.end() - 1)
        lists.append(tuple(map(read_template_parameter, split_commas(head[template.end() : close]))))
        head = blank(head, template.start(), close + 1)
    return lists, head


def _name_before(head: str, end: int) -> tuple[str, int]:
    """The name that ends here, and where its qualifiers start. Matching backwards needs just one try."""
    match = _REVERSED_NAME.match(head[:end][::-1])
    assert match
    return "".join((match[1] or "")[::-1].split()), end - match.end()


def _without_specifiers(text: str) -> str:
    def keep(match: re.Match[str]) -> str:
        return " " if match[0] in _SPECIFIERS or match[0][0] == "[" else match[0]

    return " ".join(_WORD_OR_ATTRIBUTE.sub(keep, text).split())
