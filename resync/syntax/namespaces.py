"""Namespaces that offer the names of others."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import lru_cache

from resync.syntax.lexing import closing, words_in
from resync.syntax.preprocessor import Unit

_NAMESPACE = re.compile(r"namespace\s+(?:\w+::)*(\w+)\s*(?:=([\w\s:]+);|\{)")
_USING = re.compile(r"using\s+([\w\s:]+);")


def borrowed_namespaces(unit: Unit) -> dict[str, set[str]]:
    """For each namespace of a file, those that it is an alias of, or names in a `using`."""
    return _borrowed_in(unit.code)


@lru_cache(maxsize=4096)
def _borrowed_in(code: str) -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for match in _NAMESPACE.finditer(code):
        named = [match[2]] if match[2] else _USING.findall(code, match.end(), closing(code, match.end() - 1))
        found[match[1]] |= words_in(" ".join(named))
    return found
