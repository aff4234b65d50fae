"""The code cells of a Jupyter notebook, each with its place in the JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from resync.embedded.layers import Layer
from resync.embedded.literals import Literal, Quoting, decode
from resync.syntax.limits import Unreadable

_JSON = Quoting('"', '"', also_escapes="/")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_MARK = re.compile(rf"({_STRING.pattern})\s*+(:)?|[{{}}\[\]]")
_VALUE = re.compile(rf"\s*+(?:{_STRING.pattern}|\[(?:[\s,]|{_STRING.pattern})*+\])")
_CELL_DEPTH = 3  # in the notebook, its list of cells, and one cell
_CELL_MAGIC = re.compile(r"\s*%%(\w+)(.*)\n")
_MAGICS_OF_PYTHON = {"time", "timeit", "capture", "prun", "cython", "python", "python3", "px"}
_CPP_LINE = re.compile(r"(?m)^(?:template\b.*>\s*|extern \"C\" |static |inline )*+__(?:global|device)__\s")


def code_cells(notebook: str) -> Iterator[Layer]:
    try:
        json.loads(notebook.encode("latin-1"))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"it is not valid JSON: {error}") from error
    depth, fields = 0, dict[str, re.Match[str] | None]()
    for mark in _MARK.finditer(notebook):
        if not mark[1]:
            depth += 1 if mark[0] in "{[" else -1
        elif mark[2] and depth == _CELL_DEPTH:
            fields[mark[1]] = _VALUE.match(notebook, mark.end())
        if depth < _CELL_DEPTH and fields:
            kind, source = fields.get('"cell_type"'), fields.get('"source"')
            if kind and source and kind[0].strip() == '"code"':
                lines = _STRING.finditer(notebook, *source.span())
                yield decode(notebook, [Literal(line.start() + 1, line.end() - 1, _JSON) for line in lines])
            fields = {}


def cpp_start(cell: str) -> int | None:
    """Where C++ starts, in a cell that a magic such as `%%cuda` or `%%writefile` takes, or in a C++ notebook."""
    if magic := _CELL_MAGIC.match(cell):
        is_python = magic[1] in _MAGICS_OF_PYTHON or re.search(r"\.pyx?\b", magic[2])
        return None if is_python else magic.end()
    first = _CPP_LINE.search(cell)
    return 0 if first and not re.search("\"{3}|'{3}", cell[: first.start()]) else None


def without_shell_lines(cell: str) -> str:
    """Python's tokenizer has no reading for `!nvcc --version` or `%load_ext`."""
    return re.sub(r"""(?m)^[ \t]*+[!%]++\w(?!.*(?:"{3}|'{3}))""", lambda match: "#" * len(match[0]), cell)
