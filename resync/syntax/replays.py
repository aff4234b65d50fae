"""Whether a header that was read for one includer would read the same for another."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from resync.syntax.files import File
from resync.syntax.lexing import words_in
from resync.syntax.macros import Macro


class Misreading(NamedTuple):
    """A header, and the macros of an includer that it was not read under."""

    header: Path
    macros: frozenset[tuple[str, str | None]]  # names and bodies


class Replays:
    def __init__(self, look_up: Callable[[Path], tuple[File, list[Path]]]) -> None:
        """`look_up` gives a file that has been read, and those that it includes."""
        self._look_up = look_up
        self._on_entry: dict[Path, dict[str, Macro]] = {}
        self._closures: dict[Path, dict[Path, File]] = {}

    def note_reading(self, path: Path, macros: Mapping[str, Macro]) -> None:
        self._on_entry[path] = dict(macros)

    def misreading(self, header: Path, macros: dict[str, Macro]) -> Misreading | None:
        before, closure = self._on_entry[header], self._closure(header)
        if not any(file.shows_cuda for file in closure.values()):
            return None

        def body(macro: Macro | None) -> str | None:
            """The header brings its own macros to every includer, its guard among them."""
            return " ".join(macro.body.split()) if macro and not (macro.span and macro.span.path in closure) else None

        names = {name for name, _ in before.items() ^ macros.items()}
        differing = {name for name in names if body(before.get(name)) != body(macros.get(name))}
        used = {name for file in closure.values() for name in differing & _consulted(file)} if differing else ()
        return Misreading(header, frozenset((name, body(macros.get(name))) for name in used)) if used else None

    def _closure(self, header: Path) -> dict[Path, File]:
        if header not in self._closures:
            found, pending = self._closures.setdefault(header, {}), [header]
            while pending:
                if (path := pending.pop()) not in found:
                    found[path], includes = self._look_up(path)
                    pending += includes
        return self._closures[header]


def _consulted(file: File) -> frozenset[str]:
    """In a header with no device code, only the choice of arms can matter."""
    return file.words if file.shows_cuda else words_in(" ".join(each.rest for each in file.conditionals))
