"""The files of a run, and which of their declarations each can see."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from resync.model.functions import Function, lower_function
from resync.source import Flags, Source, Span
from resync.syntax.clang import ClangView
from resync.syntax.limits import Unreadable
from resync.syntax.macros import Macro
from resync.syntax.outline import Declaration, Outline, Scope, outline
from resync.syntax.preprocessor import Preprocessor, Unit
from resync.syntax.vocabulary import SHARES, SYNCHRONIZES

Identity = tuple[Path, int]

_TOP_FILES = (".cu", ".cpp", ".cc", ".cxx", ".c")
_DEVICE_CODE = re.compile(r"__(?:global|device|shared)__|threadIdx|<<<")


class Project:
    def __init__(
        self, files: Sequence[Path], read: Callable[[Path], bytes | None], flags: Callable[[Path], Flags]
    ) -> None:
        self.files, self.flags, self.read = frozenset(files), flags, read
        self.changed: set[Path] = set()  # since the files were read
        preprocessor = Preprocessor(sorted(files), read)
        # A header reads differently under its includer's macros, so CUDA sources go first and headers last.
        for path in sorted(files, key=lambda path: (path.suffix != ".cu", path.suffix not in _TOP_FILES, path)):
            if path.suffix not in _TOP_FILES[1:] or (
                preprocessor.open(path) and _may_hold_cuda(preprocessor.units[path])
            ):
                unit = preprocessor.load(path, flags(path))
                assert unit or path in preprocessor.absent
        self.units = {path: unit for path, unit in preprocessor.units.items() if unit.includer}
        self.all_units = preprocessor.units
        self._sources: dict[Path, Source] = {}
        self._closures: dict[Unit, dict[Unit, None]] = {}
        self._functions: dict[tuple[Declaration, bool], Function | Unreadable] = {}
        self._clang: dict[Unit, ClangView] = {}

    def with_texts(self, texts: Mapping[Path, bytes]) -> Project:
        """The same project with some files changed. The others are not read again."""
        units, read = self.all_units, self.read

        def reread(path: Path) -> bytes | None:
            return (
                texts[path]
                if path in texts
                else units[path].text.encode("latin-1") if path in units and not units[path].problem else read(path)
            )

        project = Project(sorted(self.files), reread, self.flags)
        project.changed = set(texts)
        return project

    def sites(self, path: Path) -> list[tuple[Identity, Span]]:
        """The places in a file that a repair can change: its functions, and the bodies of its macros."""
        unit = self.all_units[path]
        functions = self.outlines[unit].functions if unit in self.outlines else []
        macros = [((path, -1 - index), macro.span) for index, macro in enumerate(unit.defined) if macro.span]
        return [*(((path, index), declaration.span) for index, declaration in enumerate(functions)), *macros]

    def source(self, path: Path) -> Source:
        if path not in self._sources:
            self._sources[path] = Source(path, self.all_units[path].text.encode("latin-1"))
        return self._sources[path]

    def closure(self, unit: Unit) -> dict[Unit, None]:
        """A file and all that it includes."""
        if unit not in self._closures:
            found, stack = {unit: None}, [unit]
            while stack:
                for header in stack.pop().includes:
                    if header not in found:
                        found[header] = None
                        stack.append(header)
            self._closures[unit] = found
        return self._closures[unit]

    @cached_property
    def outlines(self) -> dict[Unit, Outline]:
        """Of the files that share a program with something that synchronizes."""
        marked = {unit for unit in self.units.values() if SYNCHRONIZES.search(unit.text) or SHARES.search(unit.text)}
        wanted: dict[Unit, None] = {}
        for unit in self.units.values():
            if _may_hold_cuda(unit) and (
                unit in marked
                or "<<<" in unit.code
                or "__global__" in unit.code
                or not marked.isdisjoint(self.closure(unit))
            ):
                wanted |= self.closure(unit)
        return {unit: outline(unit) for unit in wanted}

    @cached_property
    def functions_by_name(self) -> dict[str, list[Declaration]]:
        index = defaultdict(list)
        for found in self.outlines.values():
            for declaration in found.functions:
                assert declaration.head
                index[declaration.head.name].append(declaration)
        return dict(index)

    @cached_property
    def classes_by_name(self) -> dict[str, list[tuple[Unit, Scope]]]:
        index = defaultdict(list)
        for unit, found in self.outlines.items():
            for scope in found.classes:
                index[scope.name].append((unit, scope))
        return dict(index)

    def definitions(self) -> Iterator[Declaration]:
        return (item for found in self.outlines.values() for item in found.functions if item.has_body)

    @cached_property
    def identities(self) -> dict[Declaration, Identity]:
        return {
            d: (unit.path, index) for unit, found in self.outlines.items() for index, d in enumerate(found.functions)
        }

    def identity(self, declaration: Declaration) -> Identity:
        """Names a function across the rounds of a repair, which never adds or removes one."""
        return self.identities[declaration]

    def macros_used(self, unit: Unit, offset: int, words: Iterable[str]) -> list[Macro]:
        """The macros that these words may expand, directly or not."""
        found: dict[str, Macro] = {}
        stack = [*(unit.macros.keys() & words), *(unit.history.keys() & words)]
        while stack:
            name = stack.pop()
            if name not in found and (macro := unit.macro(name, offset) or _any_definition(unit, name)):
                found[name] = macro
                stack += macro.words
        return list(found.values())

    def function(self, declaration: Declaration, signature_only: bool = False) -> Function:
        key = (declaration, signature_only)
        if key not in self._functions:
            try:
                self._functions[key] = lower_function(declaration, signature_only)
            except Unreadable as problem:
                self._functions[key] = problem
        function = self._functions[key]
        if isinstance(function, Unreadable):
            raise Unreadable(str(function))
        return function

    def clang(self, unit: Unit) -> ClangView:
        if unit not in self._clang:
            texts = {header.path: header.text.encode("latin-1") for header in self.closure(unit)}
            self._clang[unit] = ClangView(unit.path, texts, self.flags(unit.path))
        return self._clang[unit]


def _may_hold_cuda(unit: Unit) -> bool:
    return unit.path.suffix in (".cu", ".cuh") or bool(_DEVICE_CODE.search(unit.text) or SYNCHRONIZES.search(unit.text))


def _any_definition(unit: Unit, name: str) -> Macro | None:
    return next((macro for _, macro in unit.history.get(name, ()) if macro), None)
