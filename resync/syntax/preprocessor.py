"""Follows includes, collects macros and chooses `#if` arms.

A header is read once, under the macros of the first file that includes it. Later includers replay its definitions.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from resync.source import Flags, Span
from resync.syntax.conditions import holds
from resync.syntax.lexing import IDENTIFIER, blank_comments
from resync.syntax.limits import MAX_FILE_BYTES, MAX_INCLUDE_DEPTH
from resync.syntax.macros import Macro
from resync.syntax.vocabulary import RESERVED, predefined

_DIRECTIVE = re.compile(r"#[ \t]*(\w*)((?:[^\n\\]++|\\\r?\n|\\)*+)")
_DEFINITION = re.compile(r"[\s\\]*([A-Za-z_]\w*)(?:\(([^)]*)\))?", re.ASCII)
_INCLUDED = re.compile(r'["<]([^">]+)[">]')


@dataclass(eq=False)
class Unit:
    """One file as the compiler sees it."""

    path: Path
    text: str
    code: str = ""  # the text with comments, directives and dead arms blanked
    problem: str | None = None  # why the file was not read
    includes: list[Unit] = field(default_factory=list)
    includer: Unit | None = None  # the top file through which it was first reached
    dead: list[tuple[int, int]] = field(default_factory=list)
    defined: list[Macro] = field(default_factory=list)
    history: dict[str, list[tuple[int, Macro | None]]] = field(default_factory=dict)  # from which offset on
    macros: dict[str, Macro] = field(default_factory=dict)  # at the end of the file
    exports: dict[str, Macro | None] = field(default_factory=dict)

    def is_conditional(self, offset: int, since: int) -> bool:
        """An `#if` that opens after `since` is still open at the offset."""
        keywords = re.findall(r"(?m)^[ \t]*#[ \t]*(if|endif)", self.text[since:offset])
        return keywords.count("if") > keywords.count("endif")

    def macro(self, name: str, offset: int) -> Macro | None:
        changes = self.history.get(name)
        if changes is None:
            return self.macros.get(name)
        return next(macro for start, macro in reversed(changes) if start <= offset)


@lru_cache(maxsize=4096)
def _scan(text: str) -> tuple[str, list[re.Match[str]]]:
    code = blank_comments(text)
    starts_line = lambda start: not code[code.rfind("\n", 0, start) + 1 : start].strip()  # noqa: E731
    return code, [match for match in _DIRECTIVE.finditer(code) if starts_line(match.start())]


def define(text: str, at: Span | None = None) -> Macro | None:
    """Read what follows `#define`."""
    head = _DEFINITION.match(text)
    if not head:
        return None
    parameters, variadic = None, False
    if head[2] is not None:
        variadic = "..." in head[2]
        parameters = tuple(IDENTIFIER.findall(re.sub(r"(?<![\w.])\.\.\.", "__VA_ARGS__", head[2])))
    span = at and Span(at.path, at.start + head.end(), at.end)
    return Macro(head[1], parameters, variadic, text[head.end() :], span)


class Preprocessor:
    def __init__(self, known: Iterable[Path], read: Callable[[Path], bytes | None]) -> None:
        self.read = read
        self.units: dict[Path, Unit] = {}
        self.absent: set[Path] = set()
        self.by_name: dict[str, list[Path]] = defaultdict(list)
        for path in known:
            self.by_name[path.name].append(path)

    def load(self, path: Path, flags: Flags) -> Unit | None:
        """Read a file as the top of a translation unit, unless some other file has included it."""
        if path not in self.units and self.open(path):
            definitions = [
                *predefined(flags.arch),
                *(d.replace("=", " ", 1) if "=" in d else f"{d} 1" for d in flags.defines),
            ]
            macros = {macro.name: macro for macro in map(define, definitions) if macro}
            self.process(self.units[path], macros, flags, [], set())
        return self.units.get(path)

    def open(self, path: Path) -> bool:
        if path not in self.units and path not in self.absent:
            data = self.read(path)
            if data is None:
                self.absent.add(path)
            elif len(data) > MAX_FILE_BYTES:
                self.units[path] = Unit(path, "", problem=f"the file passes the limit of {MAX_FILE_BYTES >> 20} MiB")
            elif b"\0" in data:
                self.units[path] = Unit(path, "", problem="the file is binary, or saved as UTF-16")
            else:
                self.units[path] = Unit(path, data.decode("latin-1"))
        return path in self.units

    def find(self, name: str, quoted: bool, includer: Path, flags: Flags) -> Unit | None:
        name = os.fsdecode(name.encode("latin-1")).replace("\\", "/")
        for folder in (includer.parent, *flags.include_dirs)[not quoted :]:
            if self.open(path := Path(os.path.normpath(folder / name))):
                return self.units[path]
        # With no -I to go by, the nearest file of the project that ends in this name is the one.
        tail = "/" + re.sub(r"^(\.\.?/)+", "", name)
        matches = [path for path in self.by_name.get(name.rsplit("/")[-1], ()) if path.as_posix().endswith(tail)]
        nearest = max(matches, key=lambda path: len(os.path.commonpath([path, includer])), default=None)
        return self.units[nearest] if nearest and self.open(nearest) else None

    def process(self, unit: Unit, macros: dict[str, Macro], flags: Flags, stack: list[Unit], seen: set[Unit]) -> None:
        seen.add(unit)
        unit.includer = stack[0] if stack else unit
        code, directives = _scan(unit.text)
        pieces, position = [], 0
        groups: list[bool] = []  # for each open `#if`: has an arm been taken?
        dead_depth = 0
        for directive in directives:
            keyword, rest = directive[1], directive[2]
            if dead_depth:
                pieces.append(" " * (directive.end() - position))
                unit.dead.append((position, directive.start()))
            else:
                pieces += [code[position : directive.start()], " " * len(directive[0])]
            position = directive.end()
            if keyword in ("if", "ifdef", "ifndef"):
                groups.append(bool(dead_depth))
            if keyword in ("if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else") and groups:
                if dead_depth in (0, len(groups)):
                    taken = not groups[-1] and _arm_holds(keyword, rest, macros)
                    groups[-1] |= taken
                    dead_depth = 0 if taken else len(groups)
            elif keyword == "endif" and groups:
                dead_depth = 0 if dead_depth == len(groups) else dead_depth
                groups.pop()
            elif dead_depth:
                continue
            elif keyword in ("define", "undef") and (macro := define(rest, Span(unit.path, *directive.span(2)))):
                if keyword == "define":
                    unit.defined.append(macro)
                _record(unit, macros, macro.name, macro if keyword == "define" else None, position)
            elif keyword == "include" and len(stack) < MAX_INCLUDE_DEPTH and (name := _INCLUDED.search(rest)):
                header = self.find(name[1], name[0][0] == '"', unit.path, flags)
                if header and header is not unit:
                    self.include(unit, header, macros, flags, [*stack, unit], seen)
        pieces.append(" " * (len(code) - position) if dead_depth else code[position:])
        unit.code, unit.macros = "".join(pieces), macros if not stack else dict(macros)

    def include(
        self, unit: Unit, header: Unit, macros: dict[str, Macro], flags: Flags, stack: list[Unit], seen: set[Unit]
    ) -> None:
        unit.includes.append(header)
        if header.includer is None:
            self.process(header, macros, flags, stack, seen)
        elif header not in seen:
            seen.add(header)
            for name, macro in header.exports.items():
                if macro:
                    macros[name] = macro
                else:
                    macros.pop(name, None)
        unit.exports.update(header.exports)


def _arm_holds(keyword: str, rest: str, macros: dict[str, Macro]) -> bool:
    if keyword.endswith("def"):
        name = IDENTIFIER.search(rest)
        return name is not None and (name[0] in macros) != keyword.endswith("ndef")
    return keyword == "else" or holds(rest, macros)


def _record(unit: Unit, macros: dict[str, Macro], name: str, macro: Macro | None, offset: int) -> None:
    if name in RESERVED:
        return  # a stand-in for editors or host builds, which nvcc never sees
    unit.history.setdefault(name, [(0, macros.get(name))]).append((offset, macro))
    unit.exports[name] = macro
    if macro:
        macros[name] = macro
    else:
        macros.pop(name, None)
