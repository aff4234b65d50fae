"""Reads each file once, lists its directives, and finds the files that it includes."""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from resync.source import Flags, Span
from resync.syntax.lexing import blank_all, blank_comments, long_strings, words_in
from resync.syntax.limits import MAX_FILE_BYTES
from resync.syntax.macros import Macro, define
from resync.syntax.vocabulary import DEVICE_CODE, SYNCHRONIZES, Cue

Read = Callable[[Path], bytes | None]
Resolve = Callable[[Path], Path]  # follows links
Namesakes = Callable[[str], Sequence[str]]  # the files of the project with a name, which is given in lower case

OPENERS, ALTERNATIVES = ("if", "ifdef", "ifndef"), ("elif", "elifdef", "elifndef", "else")
_DIRECTIVE = re.compile(r"#[ \t]*(\w*)((?:[^\n\\]++|\\\r?\n|\\)*+)")
_INCLUDED = re.compile(r'["<]([^">]{1,4096})[">]')
_MENTIONED = re.compile(r'#[ \t]*+(?:include|define[ \t]++\w++)[ \t]*+(["<][^">\n]{1,4096}[">])')
_QUOTED_SOURCE = re.compile(r"__global__|__device__|\n[ \t]*+#")
_LONE_CR = re.compile(rb"\r[^\r\n]")
# A compiler ends a comment or a directive at a CR, so code behind one is live.
_CODE_BEHIND_CR = re.compile(rb"(?m)^(?>.*?(?://|#))(?>.*?\r)[^\S\n]*+\S")
_CONSTANT = re.compile(
    r"const(?:expr\b[^;=(){}#]*\b(\w+)\s*\([^;{}]*\{|(?:expr)?\b[^;=(){}#]*\b(\w+)\s*(?:\[[^;\]]*\]\s*)*[={])([^;]*)"
)
_ENUMERATION = re.compile(r"enum\b[^;(){}]*\{([^{}]*)\}")
_ALIAS = re.compile(r"typedef\b([^;(){}#]*)\b(\w+)\s*;"), re.compile(r"using\s+(\w+)\s*=([^;]*)")


class Constant(NamedTuple):
    """A name for a value or a type that is fixed at compile time."""

    name: str
    start: int
    words: frozenset[str]  # of what it stands for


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
        self.is_too_large = len(data) > MAX_FILE_BYTES
        if self.is_too_large:
            self.problem = f"the file passes the limit of {MAX_FILE_BYTES >> 20} MiB"
        elif b"\0" in data:
            self.problem = "the file is binary, or saved as UTF-16"
        elif _LONE_CR.search(data) and (b"\n" not in data or _CODE_BEHIND_CR.search(data)):
            self.problem = "its lines end in CR alone"
        self.text = "" if self.problem else data.decode("latin-1")
        self._cues: dict[Cue, bool] = {}

    def shows(self, cue: Cue) -> bool:
        if cue not in self._cues:
            self._cues[cue] = cue.search(self.text)
        return self._cues[cue]

    @cached_property
    def shows_cuda(self) -> bool:
        """By its name or its own words, which show even in a file that cannot be read."""
        if self.path.suffix in (".cu", ".cuh"):
            return True
        if self.problem and not self.is_too_large:
            text = self.data.replace(b"\0", b"").decode("latin-1")
            return DEVICE_CODE.search(text) or SYNCHRONIZES.search(text)
        return self.shows(DEVICE_CODE) or self.shows(SYNCHRONIZES)

    @cached_property
    def uncommented(self) -> str:
        """Source code in a string is blanked too, or its lines would pass for this file's own."""
        code = blank_comments(self.text)
        return blank_all(code, (span for span in long_strings(code) if _QUOTED_SOURCE.search(code, *span)))

    @cached_property
    def directives(self) -> list[Directive]:
        code, found = self.uncommented, []
        for match in _DIRECTIVE.finditer(code):
            keyword, rest, (start, end) = match[1], match[2], match.span()
            if not code[code.rfind("\n", 0, start) + 1 : start].strip():
                macro = define(rest, Span(self.path, match.start(2), end)) if keyword in ("define", "undef") else None
                found.append(Directive(keyword, rest, start, end, macro))
        _mark_defaults(found)
        return found

    def within(self, start: int, end: int) -> list[Directive]:
        first, last = (bisect_left(self.directives, at, key=lambda each: each.start) for at in (start + 1, end))
        return self.directives[first:last]

    @cached_property
    def conditionals(self) -> list[Directive]:
        return [each for each in self.directives if each.keyword in (*OPENERS, *ALTERNATIVES, "endif")]

    @cached_property
    def groups(self) -> dict[int, list[Directive]]:
        """The directives from each `#if` to its `#endif`, by the place of the first among the conditionals."""
        found: dict[int, list[Directive]] = {}
        unclosed: list[list[Directive]] = []
        for number, directive in enumerate(self.conditionals):
            if directive.keyword in OPENERS:
                unclosed.append(found.setdefault(number, []))
            if unclosed:
                (unclosed.pop() if directive.keyword == "endif" else unclosed[-1]).append(directive)
        return found

    @cached_property
    def words(self) -> frozenset[str]:
        return words_in(self.uncommented)

    @cached_property
    def constants(self) -> list[Constant]:
        """Told from the text, so that those of dead arms are among them. So are some locals."""
        code, (typedefs, usings) = self.uncommented, _ALIAS
        found = [Constant(each[1] or each[2], each.start(), words_in(each[3])) for each in _CONSTANT.finditer(code)]
        found += (Constant(each[2], each.start(), words_in(each[1])) for each in typedefs.finditer(code))
        found += (Constant(each[1], each.start(), words_in(each[2])) for each in usings.finditer(code))
        for each in _ENUMERATION.finditer(code):
            items = re.finditer(r"(?m)(?:^|,)\s*(\w+)(?:\s*=([^,#]*))?", each[1])
            found += (Constant(item[1], each.start(1) + item.start(1), words_in(item[2] or "")) for item in items)
        return found

    @cached_property
    def constant_words(self) -> frozenset[str]:
        return frozenset().union(*(each.words for each in self.constants))

    @cached_property
    def has_guard(self) -> bool:
        """An `#ifndef` around all of its directives starts by defining the macro that it tests."""
        own = [each for each in self.directives if each.keyword != "pragma"]
        if len(own) < 3 or self.groups.get(0) != [own[0], own[-1]] or self.uncommented[own[-1].end :].strip():
            return False
        macro = own[1].macro
        return bool(macro and macro.name in _undefined_under(own[0])[0] and not macro.is_default)


def _mark_defaults(directives: list[Directive]) -> None:
    arms: list[tuple[set[str], set[str]]] = []
    for directive in directives:
        keyword, macro = directive.keyword, directive.macro
        if keyword in OPENERS:
            arms.append(_undefined_under(directive))
        elif arms and keyword == "endif":
            arms.pop()
        elif arms and keyword in ALTERNATIVES:
            (own, later), earlier = _undefined_under(directive), arms[-1][1]
            arms[-1] = earlier | own, earlier | later
        elif macro and macro.parameters is None and macro.words and any(macro.name in own for own, _ in arms):
            is_guard = macro.body.strip() == "1" and re.search(r"(?i)_(CU)?H(PP|XX)?(_|$)|INCLUDED", macro.name)
            macro.is_default = not is_guard
        elif macro and macro.parameters and any(macro.name in own for own, _ in arms):
            macro.is_hook = not words_in(macro.body).issuperset(macro.parameters)


def _undefined_under(test: Directive) -> tuple[set[str], set[str]]:
    """The macros whose absence leads into its arm, and those whose absence leads past it."""
    if test.keyword.endswith("def"):
        names = set(test.rest.split()[:1])
        return (names, set()) if test.keyword.endswith("ndef") else (set(), names)
    asked = re.findall(r"(!|\bnot\b)?[\s(]*\bdefined[\s(]*(\w+)", test.rest)
    return {name for negation, name in asked if negation}, {name for negation, name in asked if not negation}


def included_names(text: str) -> list[str]:
    """Each name that a text may include, with its quotes or brackets. Comments and dead arms count too."""
    return _MENTIONED.findall(text)


def header_name(written: str) -> str:
    """The path between the quotes or brackets."""
    return os.fsdecode(written[1:-1].encode("latin-1")).replace("\\", "/")


def quoted(name: str) -> str:
    """A path as `#include` would name it."""
    return f'"{os.fsencode(name).decode("latin-1")}"'


class Files:
    def __init__(self, namesakes: Namesakes, read: Read, resolve: Resolve, choice: int = 0) -> None:
        self._choice = choice  # among the files that an include may mean equally well
        self.ties: dict[Path, int] = {}  # how many others there were, by the one that was chosen
        self._namesakes, self._read, self._resolve = namesakes, read, resolve
        self._earlier: dict[Path, File | None] = {}
        self.opened: dict[Path, File | None] = {}
        self._found: dict[tuple[str, str, tuple[Path, ...]], File | None] = {}

    def reopened(self, read: Read, choice: int = 0) -> Files:
        """A file whose bytes are the same keeps its `File`, and so the identity of its macros."""
        files = Files(self._namesakes, read, self._resolve, choice)
        files._earlier = self.opened
        return files

    def open(self, path: Path) -> File | None:
        if path not in self.opened:
            data, earlier = self._read(path), self._earlier.get(path)
            if earlier and earlier.data == data:
                self.opened[path] = earlier
            else:
                self.opened[path] = None if data is None else File(path, data)
        return self.opened[path]

    def included(self, written: str, includer: Path, flags: Flags) -> File | None:
        """The file that a name in quotes or brackets stands for."""
        match = _INCLUDED.search(written)
        if not match:
            return None
        folder = os.path.dirname(includer)
        key = (match[0], folder, flags.include_dirs)
        if key not in self._found:
            name, is_quoted = header_name(match[0]), match[0][0] == '"'
            folders = [*[folder] * is_quoted, *map(str, flags.include_dirs)]
            tried = (self.open(self._resolve(Path(os.path.join(each, name)))) for each in folders)
            self._found[key] = next(filter(None, tried), None) or self._nearest(name, folder, is_quoted)
        return self._found[key]

    def _nearest(self, name: str, folder: str, in_any_case: bool) -> File | None:
        paths = _all_nearest(self._namesakes, name, folder, in_any_case)
        if paths[1:]:
            self.ties[Path(paths[0])] = len(paths) - 1
        return self.open(Path(paths[self._choice % len(paths)])) if paths else None


def namesakes_among(paths: Iterable[Path]) -> Namesakes:
    by_name = defaultdict(list)
    for path in paths:
        by_name[path.name.lower()].append(str(path))
    return lambda name: sorted(by_name.get(name, ()))


def nearest(namesakes: Namesakes, name: str, folder: str, in_any_case: bool) -> str | None:
    """With no -I to go by, the nearest file of the project that ends in this name is the one."""
    return next(iter(_all_nearest(namesakes, name, folder, in_any_case)), None)


def _all_nearest(namesakes: Namesakes, name: str, folder: str, in_any_case: bool) -> list[str]:
    paths = namesakes(name.rpartition("/")[2].lower())
    if not paths:
        return []
    tail = os.sep + os.path.normpath(re.sub(r"^(\.\.?/)+", "", name))
    matches = [path for path in paths if path.endswith(tail)]
    if in_any_case and not matches:  # as on Windows
        matches = [path for path in paths if path.lower().endswith(tail.lower())]
    shared = [len(os.path.commonpath([path, folder])) for path in matches]
    most = max(shared, default=0)
    return [path for path, length in zip(matches, shared, strict=True) if length == most]


def without_links(path: Path) -> Path:
    """Resolves a path where there are no links to follow."""
    return Path(os.path.normpath(path))
