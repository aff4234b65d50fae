"""Reads the names and types that the grammar leaves as text: in heads, qualifiers and template arguments."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from resync.syntax.lexing import IDENTIFIER, closing, closing_angle, integer, split_commas

LayerKind = Literal["*", "&", "&&", "[]", "()"]

_TOKEN = re.compile(r"\s*(?:(operator\b.*)|(~?\s*[A-Za-z_]\w*|::|&&|\.\.\.|\S))", re.ASCII | re.S)
_NUMBER_WORDS = {"signed", "unsigned", "short", "long", "int", "char", "double", "float", "bool", "void", "auto"}
_SAY_NOTHING = {"typename", "struct", "class", "union", "enum", "template", "mutable", "register", "static", "inline"}
_SAY_NOTHING |= {"__restrict__", "__restrict", "constexpr", "extern"}
_USING = re.compile(r"\s*(?:using\s+(namespace\b)?([^=;]+)|namespace\s+(\w+)\s*=([^;]+));?\s*$")
_FLOATING = re.compile(
    r"[-+]?(?:[\d']*\.[\d']*|[\d']+(?=[eE]))(?:[eE][-+]?\d+)?([fF])?|[-+]?0[xX][\w.]+[pP][-+]?\d+(f)?"
)


class Segment(NamedTuple):
    name: str  # "" for the global namespace, and "decltype" with its operand as the one argument
    arguments: tuple[str, ...] | None = None


QualifiedName = tuple[Segment, ...]


class TypeText(NamedTuple):
    base: str
    const: bool
    volatile: bool
    layers: tuple[tuple[LayerKind, bool, str], ...]  # from the base outwards, each with its `const` and its extent


class TemplateParameter(NamedTuple):
    name: str
    kind: Literal["type", "value", "template"]
    type: str  # of a value
    default: str
    is_pack: bool


class Using(NamedTuple):
    """`using namespace target`, with no name, or else a using-declaration or a namespace's alias."""

    name: str
    target: QualifiedName


def _name_at(text: str, position: int) -> tuple[QualifiedName, int]:
    """The qualified name that starts here, and where it ends."""
    segments: list[Segment] = []
    wants_name = True
    while token := _TOKEN.match(text, position):
        word = "".join((token[1] or token[2]).split())
        if word == "::" and (not wants_name or not segments):
            segments, wants_name = segments or [Segment("")], True
        elif not wants_name or not (token[1] or word.lstrip("~").isidentifier()):
            break
        elif word not in _SAY_NOTHING:
            segment, position = _segment(word, text, token.end())
            segments.append(segment)
            wants_name = False
            continue
        position = token.end()
    return (() if wants_name else tuple(segments)), position


def _segment(word: str, text: str, position: int) -> tuple[Segment, int]:
    following = _TOKEN.match(text, position)
    if following and following[2] == "<":
        end = closing_angle(text, following.end() - 1)
        return Segment(word, tuple(split_commas(text[following.end() : end]))), end + 1
    if following and following[2] == "(" and word == "decltype":
        end = closing(text, following.end() - 1)
        return Segment(word, (text[following.end() : end].strip(),)), end + 1
    return Segment(word), position


@lru_cache(maxsize=50_000)
def read_name(text: str) -> QualifiedName:
    """Empty unless the whole text is one name."""
    if text.isidentifier():
        return (Segment(text),)
    name, end = _name_at(text, 0)
    return () if text[end:].strip() else name


def _number_name(words: list[str]) -> str:
    """One spelling for each built-in type."""
    size = " ".join(word for word in words if word in ("short", "long"))
    core = next((word for word in words if word not in ("signed", "unsigned", "short", "long", "int")), "")
    sign = "unsigned" if "unsigned" in words else "signed" if core == "char" and "signed" in words else ""
    return " ".join(filter(None, (sign, size, core))) or "int"


@lru_cache(maxsize=50_000)
def read_type(text: str) -> TypeText | None:
    """Of several names in a row the last is the type, since the others can only be macros that are not in view."""
    base, position, words = "", 0, list[str]()
    while (token := _TOKEN.match(text, position)) and (word := token[2]) and (word == "::" or word.isidentifier()):
        if word in _NUMBER_WORDS or word in _SAY_NOTHING or word in ("const", "volatile"):
            words.append(word)
            position = token.end()
            continue
        name, position = _name_at(text, position)
        if not name:
            return None
        base = text[token.start(2) : position].strip()
    if numbers := [word for word in words if word in _NUMBER_WORDS]:
        base = _number_name(numbers)
    layers = _layers(text, position)
    return TypeText(base, "const" in words, "volatile" in words, layers) if base and layers is not None else None


def _layers(text: str, position: int) -> tuple[tuple[LayerKind, bool, str], ...] | None:
    layers: list[tuple[LayerKind, bool, str]] = []
    extents: list[tuple[LayerKind, bool, str]] = []
    while token := _TOKEN.match(text, position):
        position = token.end()
        match token[2]:
            case "*" | "&" | "&&" as kind:
                layers.append((kind, False, ""))
            case "const" if layers:
                layers[-1] = (layers[-1][0], True, "")
            case "[":
                position = closing(text, token.end() - 1) + 1
                extents.insert(0, ("[]", False, text[token.end() : position - 1].strip()))
            case "volatile" | "__restrict__" | "__restrict":
                pass
            case _:
                return None
    return (*layers, *extents)


@lru_cache(maxsize=20_000)
def read_template_parameter(text: str) -> TemplateParameter:
    is_template = re.match(r"template\b", text) is not None
    if is_template:
        text = text[closing_angle(text, text.find("<")) + 1 :].strip()
    declared, default = _split_default(text)
    is_pack, declared = "..." in declared, declared.replace("...", " ").strip()
    if is_type := re.fullmatch(r"(?:typename|class)\b\s*(\w*)", declared):
        return TemplateParameter(is_type[1], "template" if is_template else "type", "", default, is_pack)
    if function := re.match(r"[^(<]*?(?:\(\s*[*&]\s*(\w+)\s*\)|(\w+))\s*\((?!\s*[*&])", declared):  # `int (*step)(int)`
        return TemplateParameter(function[1] or function[2], "value", "", default, is_pack)
    named = re.fullmatch(r"(.*[\w>*&])\s*(?<!::)\b([A-Za-z_]\w*)", declared, re.S)
    name, type_ = (named[2], named[1]) if named and named[2] not in _NUMBER_WORDS else ("", declared)
    return TemplateParameter(name, "value", type_, default, is_pack)


def _split_default(text: str) -> tuple[str, str]:
    position = 0
    while mark := re.compile(r"[<(=]").search(text, position):
        if mark[0] == "=":
            return text[: mark.start()].strip(), text[mark.end() :].strip()
        position = (closing_angle if mark[0] == "<" else closing)(text, mark.start()) + 1
    return text.strip(), ""


def split_pack(text: str) -> tuple[str, bool]:
    """A template argument without the `...` that expands it, and whether it had one."""
    return text.removesuffix("...").strip(), text.endswith("...")


def read_using(text: str) -> Using | None:
    match = _USING.match(text)
    target = read_name(match[2] or match[4]) if match else ()
    if not match or not target:
        return None
    return Using("" if match[1] else match[3] or target[-1].name, target)


def names_in(text: str) -> list[str]:
    return IDENTIFIER.findall(text)


def stands_alone(name: str, text: str) -> bool:
    """Somewhere in the text it is neither called nor a qualifier."""
    return name in text and bool(re.search(rf"\b{re.escape(name)}\b(?!\s*+(?:<[^<>]*>\s*+)?(?:\(|::))", text))


def literal_type(text: str) -> str:
    """The type of a number as it is written, or "" for one with a suffix of the user's own."""
    if floating := _FLOATING.fullmatch(text):
        return "float" if floating[1] or floating[2] else "double"
    if (value := integer(text)) is None:
        return ""
    digits = text.lstrip("+-").rstrip("uUlL")
    suffix = text.lstrip("+-")[len(digits) :].lower()
    may_be_unsigned, longs = digits.startswith("0"), suffix.count("l")
    if not longs and abs(value) < 2**32 and ("u" in suffix or may_be_unsigned or abs(value) < 2**31):
        return "unsigned" if "u" in suffix or abs(value) >= 2**31 else "int"
    return "unsigned " * ("u" in suffix or value >= 2**63) + ("long long" if longs == 2 else "long")
