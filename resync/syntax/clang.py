"""A translation unit as libclang reads it: one text, with resync's own choice of includes and `#if` arms."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from resync.source import Flags, Span
from resync.syntax.predefined import DRIVER_VERSION, predefined
from resync.syntax.preprocessor import Unit
from resync.syntax.primitives import PRIMITIVES, Primitive
from resync.syntax.vocabulary import RESERVED

_ARGUMENTS = ["-x", "cuda", "--cuda-device-only", "--cuda-gpu-arch=sm_75", "-nocudainc", "-nocudalib", "-nostdinc"]
_ARGUMENTS += ["-std=c++17", "-ferror-limit=0", "-w"]
_KEEP_GOING = 0x200
_NAME = "unit.cu"
_NUMBERS = ("int", "unsigned", "long", "unsigned long", "long long", "unsigned long long", "float", "double")


class Translation:
    def __init__(self, top: Unit, units: Mapping[Path, Unit], flags: Flags) -> None:
        from clang import cindex  # loading it takes longer than most runs

        self._units = units
        self._texts, self._starts, self._pieces = [_prelude()], list[int](), list[Span]()
        self._length = len(self._texts[0])
        self._add(top, {top.path})
        defines = [*(each.replace(" ", "=", 1) for each in (*predefined(flags), DRIVER_VERSION)), *flags.defines]
        text = "".join(self._texts).encode("latin-1").translate(bytes(range(128)) + b"_" * 128)
        self._unit = cindex.Index.create().parse(
            _NAME, _ARGUMENTS + [f"-D{each}" for each in defines], [(_NAME, text)], _KEEP_GOING
        )
        self._errors = sorted(
            place.offset
            for each in self._unit.diagnostics
            for place in (each.location, *(note.location for note in each.children))
        )

    def _add(self, unit: Unit, seen: set[Path]) -> None:
        position = 0
        for directive, header in unit.followed:
            self._copy(unit, position, directive.start, unit.code)
            position = directive.end
            if header and header not in seen:
                seen.add(header)
                self._add(self._units[header], seen)
            elif directive.macro and directive.macro.name not in RESERVED:
                self._copy(unit, directive.start, directive.end, unit.file.uncommented)
        self._copy(unit, position, len(unit.code), unit.code)

    def _copy(self, unit: Unit, start: int, end: int, text: str) -> None:
        self._starts.append(self._length)
        self._pieces.append(Span(unit.path, start, end))
        self._texts.append(text[start:end] + "\n")
        self._length += end - start + 1

    def written_at(self, offset: int) -> tuple[Path | None, int]:
        index = bisect_right(self._starts, offset) - 1
        return (
            (self._pieces[index].path, self._pieces[index].start + offset - self._starts[index])
            if index >= 0
            else (None, 0)
        )

    def read_at(self, span: Span) -> tuple[int, int]:
        own = [
            (piece, start) for piece, start in zip(self._pieces, self._starts, strict=True) if piece.path == span.path
        ]
        start, end = (
            next((at + offset - piece.start for piece, at in own if piece.start <= offset <= piece.end), -1)
            for offset in span[1:]
        )
        return start, end

    def function_at(self, span: Span) -> Any:
        """The function whose body ends a span."""
        offset = self.read_at(span)[1] - 1
        holders = (cursor for start, end, cursor in self._outermost if start <= offset < end)
        return next(_functions(holders, offset), None)

    @cached_property
    def _outermost(self) -> list[tuple[int, int, Any]]:
        extents = ((cursor.extent, cursor) for cursor in self._unit.cursor.get_children())
        return [(extent.start.offset, extent.end.offset, cursor) for extent, cursor in extents]

    def is_clean(self, span: Span, function: Any) -> bool:
        """It has no error, and names nothing that has one. Clang drops an invalid declaration's uses in silence."""
        start, end = self.read_at(span)
        named = (
            each.referenced
            for each in function.walk_preorder()
            if each.kind.is_reference() or each.kind.is_expression()
        )
        ranges = {
            (start, end),
            *(
                (each.extent.start.offset, each.extent.end.offset)
                for each in named
                if each is not None and each.kind.name != "NAMESPACE"
            ),
        }
        return start >= 0 and not any(
            bisect_right(self._errors, first - 1) < bisect_right(self._errors, last) for first, last in ranges
        )


def _functions(cursors: Iterable[Any], offset: int) -> Iterator[Any]:
    for child in cursors:
        if child.extent.start.offset <= offset < child.extent.end.offset:
            if child.kind.name in ("FUNCTION_DECL", "CXX_METHOD", "CONSTRUCTOR", "DESTRUCTOR", "CONVERSION_FUNCTION"):
                yield child
            yield from _functions(child.get_children(), offset)


@cache
def _prelude() -> str:
    rows = (row for row in PRIMITIVES if not row.library and row.name != "__syncthreads")  # clang has that built in
    return Path(__file__).with_name("prelude.h").read_text(encoding="ascii") + "".join(
        text for row in rows for text in _declarations(row)
    )


def _declarations(row: Primitive) -> Iterator[str]:
    optional = " = 0" if row.is_shuffle or row.name == "__syncwarp" else ""
    signature = f"{row.returns} {row.name}({', '.join(row.parameters)}{optional});\n"
    if row.returns == "U":
        yield f"template <class U> __device__ {signature}"
    elif "T" not in "".join(row.parameters):
        yield f"__device__ {signature}"
    for number in _NUMBERS if "T" in "".join(row.parameters) else ():
        typed = (
            signature.replace("F ", f"{number if number == 'float' else 'double'} ", 1)
            if row.returns == "F"
            else signature
        )
        yield "__device__ " + typed.replace("T,", f"{number},").replace("T)", f"{number})").replace(
            "T*", f"{number}*"
        ).replace("T ", f"{number} ")
