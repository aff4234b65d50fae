"""Which files may be hosts. Every file of a project passes through here, so it has to be quick."""

from __future__ import annotations

import re
from pathlib import Path

from resync.syntax.limits import size_limit
from resync.syntax.vocabulary import Cue

_PYTHON = (".py", ".pyx", ".pxi")
TEMPLATE_NAME = r"\.(cu|cuh|hip|c|cc|cpp|cxx|h|hh|hpp|hxx|inl)\.(in|jinja|jinja2|j2|mako|template|tmpl)"
HOST_NAME = re.compile(rf"(\.(py|pyx|pxi|ipynb)|{TEMPLATE_NAME})$", re.IGNORECASE)

_IN_QUOTES = re.compile(r'R"[^\s()\\]{0,16}\(|\\n\\\r?\n')  # a literal that runs over lines
_INCLUDE = re.compile(rb"#include(?=[ \t]*+([A-Za-z_]?)(.{0,300}))")
_PATH_EDGE = re.compile(rb"[\"<>/\\]")
MENTIONS_CUDA = Cue(r"__(?:global__|device__|shared__|sync|shfl|ballot|(?:any|all)\b)")


def is_only_a_host(path: Path) -> bool:
    """It is not C++ as it stands."""
    return HOST_NAME.search(path.name) is not None


def host_of(path: Path) -> Path:
    """The file behind a snippet's name, such as `k.py#1.cu`."""
    return path.with_name(re.sub(r"(?<=.)#\d+\.\w+$", "", path.name))


def is_python(path: Path) -> bool:
    return path.suffix.lower() in _PYTHON


def may_be_host(path: Path, data: bytes) -> bool:
    if not is_only_a_host(path):
        return b"__" in data and _may_quote_cuda(data.decode("latin-1"))
    is_template = not is_python(path) and path.suffix.lower() != ".ipynb"
    return (
        is_template or len(data) > size_limit(path) or MENTIONS_CUDA.search(data.replace(b"\0", b"").decode("latin-1"))
    )


def may_include(data: bytes, names: set[bytes]) -> bool:
    """A line with `#include` spells one of these lower-case names of files, or a macro that may stand for one."""
    operands = _INCLUDE.findall(data)
    return any(macro or not names.isdisjoint(_PATH_EDGE.split(rest.lower())) for macro, rest in operands)


def _may_quote_cuda(source: str) -> bool:
    spans = MENTIONS_CUDA.spans(source)
    if spans and ('R"' in source or "\\n\\" in source) and _IN_QUOTES.search(source):
        return True
    lines = (source[source.rfind("\n", max(start - 2000, 0), start) + 1 : start] for start, _ in spans)
    return any('"' in line.replace('"C"', "") for line in lines)
