"""tree-sitter, on one declaration at a time."""

from __future__ import annotations

import re
from functools import cache

import tree_sitter_cuda
from tree_sitter import Language, Node, Parser

from resync.syntax.heads import ATTRIBUTES
from resync.syntax.lexing import blank, closing
from resync.syntax.limits import MAX_NESTING, Unreadable

_ATTRIBUTE = re.compile(rf"(?:{ATTRIBUTES})\s*\(")
_NOISE = re.compile(
    r"__(?:restrict__|restrict|grid_constant__|device__|host__|managed__)\b|(?:register|typename)\b(?<!\w.{8})"
)
# An unknown macro in front of a loop can only be a pragma.
_LOOP_HINT = re.compile(r"(?<=[;{})])\s*+[A-Z][A-Z_\d]{3,}\s+(?=(?:for|while)\b)")
# `float (*rows)[32] = ...` would be read as a call. Lowering sees the parentheses in the original text.
_POINTER_TO_ARRAY = re.compile(r"(?<=[;{}])(\s*+(?:\w+\s+)*\w+\s*)(\(?\s*\(\s*\*\s*\w+\s*\)(?:\s*\[[^\]]*\])+\s*\)?)(?=\s*=\s*[^\s\d])")
_TO_ASCII = bytes(range(128)) + b"_" * 128


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_cuda.language()))


def tidy(text: str) -> str:
    """Blank what the grammar trips over and the analysis has no use for. The length is kept."""
    if text.count("{") > MAX_NESTING:
        depth = 0
        for brace in re.finditer(r"[{}]", text):
            depth += 1 if brace[0] == "{" else -1
            if depth > MAX_NESTING:
                raise Unreadable(f"blocks nest deeper than the limit of {MAX_NESTING}")
    for attribute in _ATTRIBUTE.finditer(text):
        text = blank(text, attribute.start(), min(closing(text, attribute.end() - 1) + 1, len(text)))
    for pattern in (_NOISE, _LOOP_HINT):
        text = pattern.sub(lambda match: " " * len(match[0]), text)
    if "(*" in text:
        text = _POINTER_TO_ARRAY.sub(_without_grouping, text)
    return text.replace("__volatile__", "volatile    ").replace("__constant__", "extern      ")


def _without_grouping(match: re.Match[str]) -> str:
    if match[1].split()[-1] in ("else", "return", "do"):
        return match[0]
    return match[1] + re.sub(r"\[[^\]]*\]|[()]", lambda part: part[0] if part[0][0] == "[" else " ", match[2])


def parse(text: str) -> Node:
    return _parser().parse(text.encode("latin-1").translate(_TO_ASCII)).root_node
