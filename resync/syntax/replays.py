"""Whether a header that was read for one includer would read the same for another."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from resync.syntax.arms import Decided, arm_taken
from resync.syntax.files import File
from resync.syntax.macros import Macro


class Misreading(NamedTuple):
    """A header, and the macros or declarations of an includer that it was not read under."""

    header: Path
    macros: frozenset[tuple[str, str | None]]  # names and bodies
    includes: frozenset[Path] = frozenset()  # the files that this includer's flags would find in place of others

    @property
    def names(self) -> set[str]:
        return {name for name, _ in self.macros}


class _Reading(NamedTuple):
    """Of a header, with all that it includes."""

    files: dict[Path, File]
    words: set[str]  # of its device code and its constants, and of the macros that those may expand
    groups: list[Decided]  # in files with no device code, where nothing else can matter
    tested: set[str]  # by those groups


class Replays:
    def __init__(self, look_up: Callable[[Path], tuple[File, list[Path], dict[str, Macro]]]) -> None:
        """`look_up` gives a file that has been read, those that it includes, and the macros at its end."""
        self._look_up = look_up
        self._on_entry: dict[Path, dict[str, Macro]] = {}
        self._decided: dict[Path, list[Decided]] = {}
        self._readings: dict[Path, _Reading] = {}

    def note_reading(self, path: Path, macros: Mapping[str, Macro], decided: list[Decided]) -> None:
        """`decided` fills up as the file is read."""
        self._on_entry[path], self._decided[path] = dict(macros), decided

    def misreading(self, header: Path, macros: dict[str, Macro]) -> Misreading | None:
        before, reading = self._on_entry[header], self._reading(header)

        def body(macro: Macro | None) -> str | None:
            """The header brings its own macros to every includer, its guard among them."""
            is_given = macro and not (macro.span and macro.span.path in reading.files)
            return " ".join(macro.body.split()) + " by default" * macro.is_default if macro and is_given else None

        def differing(names: Iterable[str]) -> set[str]:
            changed = (name for name in names if before.get(name) is not macros.get(name))
            return {name for name in changed if body(before.get(name)) != body(macros.get(name))}

        used = differing((before.keys() | macros.keys()) & reading.words)
        if tested := differing(reading.tested) - used:
            used.update(*(tested & each.macros.keys() for each in reading.groups if _turns(each, tested, macros)))
        named = (name for name in with_expansions(used, macros) if name in used or name in macros)
        return Misreading(header, frozenset((name, body(macros.get(name))) for name in named)) if used else None

    def _reading(self, header: Path) -> _Reading:
        if header not in self._readings:
            files, pending = dict[Path, File](), [header]
            while pending:
                if (path := pending.pop()) not in files:
                    files[path], includes, _ = self._look_up(path)
                    pending += includes
            words = set[str]().union(
                *(each.words if each.shows_cuda else each.constant_words for each in files.values())
            )
            words = with_expansions(words, self._on_entry[header] | self._look_up(header)[2])
            groups = [group for path, file in files.items() if not file.shows_cuda for group in self._decided[path]]
            self._readings[header] = _Reading(files, words, groups, {name for each in groups for name in each.macros})
        return self._readings[header]


def _turns(group: Decided, names: set[str], macros: dict[str, Macro]) -> bool:
    """It takes another arm where these names have their meanings from `macros`."""
    if names.isdisjoint(group.macros):
        return False
    kept = {name: macro for name, macro in group.macros.items() if name not in names}
    merged = {name: macro for name, macro in (macros | kept).items() if macro}
    return arm_taken(group.directives, merged, group.has_include) != group.taken


def follows_compiler(macro: Macro, macros: Mapping[str, Macro | None]) -> bool:
    """It is worked out from `__CUDA_ARCH__` or the like, so it has just the values that that can have."""
    return any(word.startswith("__CUDA") for word in with_expansions(set(macro.words), macros))


def with_expansions(words: set[str], macros: Mapping[str, Macro | None]) -> set[str]:
    found, new = set(words), words
    while new := set[str]().union(*(macro.words for name in macros.keys() & new if (macro := macros[name]))) - found:
        found |= new
    return found
