"""tree-sitter, on one declaration at a time."""

from __future__ import annotations

import re
from functools import cache

import tree_sitter_cuda
from tree_sitter import Language, Node, Parser, Range

from resync.syntax.heads import blank_attributes
from resync.syntax.lexing import LITERAL, braces, closing
from resync.syntax.limits import MAX_NESTING, Unreadable
from resync.syntax.vocabulary import ATTRIBUTES, CONTROL_WORDS

_NOISE = re.compile(
    r"__(?:restrict__|restrict|grid_constant__|device__|host__|managed__)\b"
    r"|register\b(?<!\wregister)|typename\b(?<!\wtypename)"
)
HIDDEN_SPECIFIER = re.compile("|".join([_NOISE.pattern, *sorted(ATTRIBUTES - {"_Pragma", "__pragma"})]))
# A macro that is not in view and has no semicolon: a pragma in front of a loop, or a statement on a line of its own.
# The grammar would take the second for a type, and so `PROFILE_HERE __syncthreads();` for a declaration.
_BARE_MACRO = re.compile(
    r"([;{})]\s*+)[A-Z][A-Z_\d]{3,}+(?=\s+(?:for|while)\b)"
    r"|([;{}]\s*+)[A-Z][A-Z\d]*+_[A-Z_\d]++(?=[ \t\r]*+\n\s*+[\w}])"
)
# `float (*rows)[32] = ...` would be read as a call. Lowering sees the parentheses in the original text.
_POINTER_TO_ARRAY = re.compile(
    r"([;{}]\s*+(?:\w++\s*+)++)((?:\(\s*+)?\(\s*[*&]\s*\w+\s*\)(?:\s*\[[^][]*\])+\s*+\)?)(?=\s*=\s*[^\s\d])"
)
_IDLE_TEMPLATE = re.compile(r"template(?<=[.>:]template)(?=\s+\w+\s*\()")  # `tile.template load(at)`
_CONVERSION_CALL = re.compile(r"operator(?<=[.>]operator)(?:\s+\w+)+(?=\s*\(\s*\))")  # `value.operator float()`
# An operand of inline PTX whose constraint is a macro that is not in view.
_ASM = re.compile(rf"asm(?<!\wasm)\b(?:{LITERAL}|[^;\"']++)*+")
_HIDDEN_CONSTRAINT = re.compile(rf"{LITERAL}|(?P<lead>(?<!:):\s*+|::\s*+|\),\s*+)[A-Z_][A-Z_\d]{{3,}}+(?=\s*\()")
_SPLIT_CONSTRAINT = re.compile(r'"([=+]&?)"\s*+"(\w+)"(?=\s*\()')  # `"=" "r"`, as a macro leaves it
# `if (unsigned(i) < n)` would be read as a declaration. As a name, the type is read from the original text.
_CONVERSION_FIRST = re.compile(r"((?:if|while)\s*+\(\s*+)(?:unsigned|signed|long|short)(?=\s*\()")
_TYPE_OF = re.compile(r"\btypeof(?=\s*\()|__typeof(?:__)?(?=\s*\()")
_TO_ASCII = bytes(range(128)) + b"_" * 128


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_cuda.language()))


def tidy(text: str) -> str:
    """Blank what the grammar trips over and the analysis has no use for. The length is kept."""
    _check_braces(text)
    text = _NOISE.sub(lambda match: " " * len(match[0]), blank_attributes(text))
    text = _BARE_MACRO.sub(lambda match: (match[1] or match[2]).ljust(len(match[0])), text)
    if "template" in text:
        text = _IDLE_TEMPLATE.sub(lambda match: " " * len(match[0]), text)
    if "operator" in text:
        text = _CONVERSION_CALL.sub(lambda match: "_" * len(match[0]), text)
    if "asm" in text:
        text = _SPLIT_CONSTRAINT.sub(lambda match: f'"{match[1]}{match[2]}"'.ljust(len(match[0])), text)
        text = _ASM.sub(lambda match: _HIDDEN_CONSTRAINT.sub(_as_constraint, match[0]), text)
    text = _CONVERSION_FIRST.sub(lambda match: match[1].ljust(len(match[0]), "_"), text)
    for match in _TYPE_OF.finditer(text) if "typeof" in text else ():
        end = closing(text, text.index("(", match.end())) + 1
        text = text[: match.start()].ljust(end, "_") + text[end:]
    if "(*" in text or "(&" in text:
        text = _POINTER_TO_ARRAY.sub(_without_grouping, text)
    return text.replace("__volatile__", "volatile    ").replace("__constant__", "extern      ")


def _without_grouping(match: re.Match[str]) -> str:
    if match[1][1:].split()[-1] in CONTROL_WORDS:
        return match[0]
    return match[1] + re.sub(r"(\[[^]]*\])|[()]", lambda part: part[1] or " ", match[2])


def _as_constraint(match: re.Match[str]) -> str:
    return f'{match["lead"]}"+r"'.ljust(len(match[0])) if match["lead"] else match[0]


def _check_braces(text: str) -> None:
    depth = 0
    for _, opens in braces(text, 0, len(text)):
        depth += 1 if opens else -1
        if depth > MAX_NESTING:
            raise Unreadable(f"blocks nest deeper than the limit of {MAX_NESTING}")
        if depth < 0:
            break
    if depth:
        raise Unreadable("its braces do not pair up")


def parse(text: str, start: int = 0) -> Node:
    """The text from an offset on. One macro may write thousands of functions, and each is parsed where it stands."""
    parser = _parser()
    parser.included_ranges = [Range((0, start), (0, len(text)), start, len(text))]
    return parser.parse(bytes(start) + text[start:].encode("latin-1").translate(_TO_ASCII)).root_node
