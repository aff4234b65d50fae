"""Macros that stand for CUDA's own words, and the files that are CUDA only through them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from resync.source import Flags
from resync.syntax.files import File, Files, included_names, quoted
from resync.syntax.lexing import words_in
from resync.syntax.macros import Macro, define
from resync.syntax.vocabulary import DEVICE_CODE, RESERVED, SYNCHRONIZES, Cue

_KERNELS = Cue("__(?:global|shared)__", "<<<")


class Aliases:
    """Goes by names and includes, whichever `#if` arm they stand in."""

    def __init__(self, files: Files, tops: Sequence[File], flags: Callable[[Path], Flags]) -> None:
        given = {text for top in tops for text in flags(top.path).defines}
        from_flags = [macro for text in sorted(given) if (macro := define(text.replace("=", " ", 1)))]
        self._on_command_line = {macro.name for macro in _standing_for(from_flags, _KERNELS, SYNCHRONIZES)}
        includers = _includers(files, [top for top in tops if not top.shows_cuda], flags)
        macros = from_flags + _macros_in(file for file in dict.fromkeys([*tops, *includers]) if file.shows_cuda)
        self._users: set[Path] = set()
        while users := [file for file in _users(macros, includers) if file.path not in self._users]:
            self._users.update(file.path for file in users)
            macros += _macros_in(users)
        self.synchronizing: dict[str, list[Macro]] = {}
        for macro in _standing_for(macros, SYNCHRONIZES):
            self.synchronizing.setdefault(macro.name, []).append(macro)
        self._device_words = {macro.name for macro in macros if macro.shows(DEVICE_CODE)}

    def are_used_by(self, file: File) -> bool:
        """Whether it holds CUDA that neither its own words nor those of its headers need show."""
        return file.path in self._users or any(name in file.text for name in self._on_command_line)

    def nearest(self, name: str, user: Path) -> Macro:
        """Of the macros of this name that synchronize, the likeliest to be meant."""

        def closeness(macro: Macro) -> tuple[int, bool]:
            home = macro.span.path if macro.span else user
            return len(os.path.commonpath([home, user])), home.suffix != ".hip"

        return max(self.synchronizing[name], key=closeness)

    def out_of_sight(self, file: File) -> bool:
        """Whether it reads like device code that synchronizes, in macros that it may not include."""
        if not any(name in file.text for name in self.synchronizing):
            return False
        words = words_in(file.text)
        waits = words & self.synchronizing.keys()
        return bool(waits and (file.shows_cuda or words & self._device_words - waits))


def _includers(files: Files, tops: list[File], flags: Callable[[Path], Flags]) -> dict[File, list[File]]:
    """These files and all that they include, each with those among them that include it."""
    found: dict[File, list[File]] = {top: [] for top in tops}
    pending = [(top, flags(top.path)) for top in tops]
    while pending:
        file, build = pending.pop()
        for name in [*map(quoted, build.forced_includes), *included_names(file.text)]:
            if header := files.included(name, file.path, build):
                if header not in found:
                    pending.append((header, build))
                found.setdefault(header, []).append(file)
    return found


def _users(macros: list[Macro], includers: dict[File, list[File]]) -> list[File]:
    """The files with no word of CUDA that name one of its aliases, and include the definition."""
    by_home = defaultdict(set)
    for macro in _standing_for(macros, _KERNELS, SYNCHRONIZES):
        by_home[macro.span and macro.span.path].add(macro.name)
    in_view = {file: set(by_home[file.path]) for file in includers if file.path in by_home}
    pending = list(in_view)
    while pending:
        header = pending.pop()
        for file in includers[header]:
            if not in_view[header] <= in_view.setdefault(file, set()):
                in_view[file] |= in_view[header]
                pending.append(file)
    return [file for file, names in in_view.items() if not file.shows_cuda and names & words_in(file.text)]


def _macros_in(files: Iterable[File]) -> list[Macro]:
    defining = (file for file in files if "define" in file.text)
    return [each.macro for file in defining for each in file.directives if each.macro and each.keyword == "define"]


def _standing_for(macros: list[Macro], *cues: Cue) -> list[Macro]:
    """Directly or through each other. A polyfill that takes one of CUDA's own names hides nothing."""
    rest = [macro for macro in macros if macro.name not in RESERVED and not SYNCHRONIZES.search(macro.name)]
    found: list[Macro] = []
    new = [macro for macro in rest if any(map(macro.shows, cues))]
    while new:
        found += new
        names = {macro.name for macro in new}
        rest = [macro for macro in rest if macro.name not in names]
        new = [macro for macro in rest if not names.isdisjoint(macro.words)]
    return found
