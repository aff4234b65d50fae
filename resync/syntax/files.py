"""Reads each file once, lists its directives, and finds the files that it includes."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from resync.source import Flags, Span
from resync.syntax.lexing import blank_comments
from resync.syntax.limits import MAX_FILE_BYTES
from resync.syntax.macros import Macro, define
from resync.syntax.vocabulary import Cue

Read = Callable[[Path], bytes | None]

_DIRECTIVE = re.compile(r"#[ \t]*(\w*)((?:[^\n\\]++|\\\r?\n|\\)*+)")
_INCLUDED = re.compile(r'["<]([^">]{1,4096})[">]')


class Directive(NamedTuple):
    keyword: str
    rest: str
    start: int
    end: int
    macro: Macro | None  # of a `#define` or `#undef`


class File:
    """What can be said of a file whatever includes it."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.path, self.data = path, data
        self.problem: str | None = None  # why it was not read
        if len(data) > MAX_FILE_BYTES:
            self.problem = f"the file passes the limit of {MAX_FILE_BYTES >> 20} MiB"
        elif b"\0" in data:
            self.problem = "the file is binary, or saved as UTF-16"
        elif b"\r" in data and b"\n" not in data:
            self.problem = "its lines end in CR alone"
        self.text = "" if self.problem else data.decode("latin-1")
        self._cues: dict[Cue, bool] = {}

    def shows(self, cue: Cue) -> bool:
        if cue not in self._cues:
            self._cues[cue] = cue.search(self.text)
        return self._cues[cue]

    @cached_property
    def uncommented(self) -> str:
        return blank_comments(self.text)

    @cached_property
    def directives(self) -> list[Directive]:
        code, found = self.uncommented, []
        for match in _DIRECTIVE.finditer(code):
            keyword, rest, (start, end) = match[1], match[2], match.span()
            if not code[code.rfind("\n", 0, start) + 1 : start].strip():
                macro = define(rest, Span(self.path, match.start(2), end)) if keyword in ("define", "undef") else None
                found.append(Directive(keyword, rest, start, end, macro))
        return found


class Files:
    """A file whose bytes are those that `earlier` saw keeps its `File`, and so the identity of its macros."""

    def __init__(self, known: Iterable[Path], read: Read, earlier: Files | None = None) -> None:
        self._read = read
        self._earlier = earlier.opened if earlier else {}
        self.opened: dict[Path, File | None] = {}
        self._found: dict[tuple[str, str, tuple[Path, ...]], File | None] = {}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in known:
            self._by_name[path.name].append(str(path))

    def open(self, path: Path) -> File | None:
        if path not in self.opened:
            data, earlier = self._read(path), self._earlier.get(path)
            if earlier and earlier.data == data:
                self.opened[path] = earlier
            else:
                self.opened[path] = None if data is None else File(path, data)
        return self.opened[path]

    def included(self, directive: Directive, includer: Path, flags: Flags) -> File | None:
        match = _INCLUDED.search(directive.rest)
        if not match:
            return None
        folder = os.path.dirname(includer)
        key = (match[0], folder, flags.include_dirs)
        if key not in self._found:
            name = os.fsdecode(match[1].encode("latin-1")).replace("\\", "/")
            folders = [folder] if match[0][0] == '"' else []
            folders += map(str, flags.include_dirs)
            tried = (self.open(Path(os.path.normpath(os.path.join(each, name)))) for each in folders)
            self._found[key] = next(filter(None, tried), None) or self._nearest(name, folder)
        return self._found[key]

    def _nearest(self, name: str, folder: str) -> File | None:
        """With no -I to go by, the nearest file of the project that ends in this name is the one."""
        namesakes = self._by_name.get(name.rpartition("/")[2])
        if not namesakes:
            return None
        tail = os.sep + os.path.normpath(re.sub(r"^(\.\.?/)+", "", name))
        matches = [path for path in namesakes if path.endswith(tail)]
        nearest = max(matches, key=lambda path: len(os.path.commonpath([path, folder])), default=None)
        return self.open(Path(nearest)) if nearest else None
