"""Asks libclang what syntax cannot tell. It has no headers but our prelude, so only clean answers are trusted."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from resync.source import Flags

_PRELUDE = Path(__file__).with_name("prelude.h")
_ARGUMENTS = ["-x", "cuda", "--cuda-device-only", "--cuda-gpu-arch=sm_75", "-nocudainc", "-nocudalib", "-nostdinc"]
_KEEP_GOING = 0x200


class Typed(NamedTuple):
    spelling: str
    is_plain_data: bool


class ClangView:
    """One file, parsed with the given texts in place of what is on disk."""

    def __init__(self, path: Path, texts: Mapping[Path, bytes], flags: Flags) -> None:
        from clang import cindex

        folders = dict.fromkeys([*flags.include_dirs, *(header.parent for header in texts)])
        arguments = [*_ARGUMENTS, "-std=c++17", "-ferror-limit=0", "-w", "-include", str(_PRELUDE)]
        arguments += [f"-I{folder}" for folder in folders] + [f"-D{define}" for define in flags.defines]
        unsaved = [(str(name), data) for name, data in texts.items()]
        self.cindex = cindex
        self.unit = cindex.Index.create().parse(str(path), arguments, unsaved, _KEEP_GOING)

    def cursor(self, path: Path, offset: int, function_start: int) -> Any:
        """The cursor at an offset, or None if an error earlier in the function may have corrupted it."""
        for diagnostic in self.unit.diagnostics:
            place = diagnostic.location
            if place.file and place.file.name == str(path) and function_start <= place.offset <= offset + 200:
                return None
        location = self.cindex.SourceLocation.from_offset(self.unit, self.unit.get_file(str(path)), offset)
        return self.cindex.Cursor.from_location(self.unit, location)

    def variable_type(self, path: Path, offset: int, function_start: int) -> Typed | None:
        cursor = self.cursor(path, offset, function_start)
        if cursor is None or cursor.kind != self.cindex.CursorKind.VAR_DECL:
            return None
        canonical = cursor.type.get_canonical()
        unnamed = any(mark in canonical.spelling for mark in ("auto", "type-parameter", "(", "dependent"))
        return None if unnamed else Typed(canonical.spelling, canonical.is_pod())
