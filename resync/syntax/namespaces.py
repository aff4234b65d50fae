"""Namespaces that offer the names of others."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import lru_cache

from resync.syntax.lexing import closing, words_in

_NAMESPACE = re.compile(r"namespace\s+(?:\w+::)*(\w+)\s*(?:=([\w\s:]+);|\{)")
_USING = re.compile(r"using\s+([\w\s:]+);")


def named_in_usings(code: str, start: int, end: int) -> frozenset[str]:
    return words_in(" ".join(_USING.findall(code, start, end)))


@lru_cache(maxsize=4096)
def borrowed_namespaces(code: str) -> dict[str, set[str]]:
    """For each namespace of a file, those that it is an alias of, or names in a `using`."""
    found: dict[str, set[str]] = defaultdict(set)
    for match in _NAMESPACE.finditer(code):
        if match[2]:
            found[match[1]] |= words_in(match[2])
        else:
            found[match[1]] |= named_in_usings(code, match.end(), closing(code, match.end() - 1))
    return found
