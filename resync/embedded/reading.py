"""Finds the snippets of one host."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from resync.embedded import cpp, notebooks, python
from resync.embedded.kinds import MENTIONS_CUDA, TEMPLATE_NAME, is_only_a_host, is_python
from resync.embedded.layers import Layer
from resync.embedded.literals import String, decode
from resync.embedded.recognising import Candidate
from resync.embedded.snippets import Host, Snippet
from resync.embedded.templates import excerpt, unfilled
from resync.engine import Skipped
from resync.source import Span
from resync.syntax.files import quoted
from resync.syntax.limits import Unreadable, size_limit

_NAMED = re.compile(r"\A\w+\Z|\b\w++(?=\s*+[(<])")


def calls(path: Path, data: bytes, host: Host, name: str) -> bool:
    """Whether a host's strings may call a function that they do not define."""
    texts = [*(each.text for each in host.snippets.values()), *_strings_of(path, data.decode("latin-1"))]
    return name not in host.defined and any(name in _NAMED.findall(text) for text in texts if ";" in text)


def _strings_of(path: Path, text: str) -> list[str]:
    if not is_only_a_host(path):
        return [text[each.start : each.end] for each in cpp.strings_in(text)]
    with suppress(Unreadable):
        if is_python(path):
            return [text[each.start : each.end] for each in python.strings_in(text)]
    return [text]


def read_host(path: Path, data: bytes) -> Host:
    try:
        if len(data) > size_limit(path) and is_only_a_host(path):
            raise Unreadable(f"the file passes the limit of {size_limit(path) >> 20} MiB")
        return _Reader(path).read(data.decode("latin-1"))
    except Unreadable as problem:
        return Host(skipped=[Skipped(Span(path, 0, 0), str(problem))])


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path, self.host = path, Host()
        self.found: list[tuple[tuple[Layer, ...], Candidate]] = []

    def read(self, text: str) -> Host:
        template = re.search(f"{TEMPLATE_NAME}$", self.path.name.lower())
        if template and text and (template[1] in ("cu", "cuh", "hip") or MENTIONS_CUDA.search(text)):
            self.add((excerpt(text, 0), *unfilled(text, is_string=False)))
        elif not is_only_a_host(self.path):
            self.read_strings((), text, cpp.strings_in(text))
        elif "\0" in text and MENTIONS_CUDA.search(text.replace("\0", "")):
            raise Unreadable("the file is binary, or saved as UTF-16")
        elif not MENTIONS_CUDA.search(text):
            return self.host
        elif text.lstrip().startswith("%%"):  # one cell, as an editor hands it over
            self.read_cell(excerpt(text, 0))
        elif is_python(self.path):
            self.read_strings((), text, python.strings_in(text))
        else:
            for cell in notebooks.code_cells(text):
                self.read_cell(cell)
        self.name_snippets(f".{template[1]}" if template else None)
        return self.host

    def read_cell(self, cell: Layer) -> None:
        start = notebooks.cpp_start(cell.text)
        if not MENTIONS_CUDA.search(cell.text):
            self.host.called_unread.update(_NAMED.findall(cell.text) if ";" in cell.text else ())
        elif start is not None:
            self.consider((cell, excerpt(cell.text, start)))
        else:
            try:
                self.read_strings((cell,), cell.text, python.strings_in(notebooks.without_shell_lines(cell.text)))
            except Unreadable as problem:
                self.host.skipped.append(Skipped(Snippet(self.path, (cell,)).in_host(0, 0), str(problem)))

    def read_strings(self, around: tuple[Layer, ...], text: str, strings: Iterable[String]) -> None:
        for string in strings:
            written = text[string.start : string.end]
            if MENTIONS_CUDA.search(written) or ("threadIdx" in written and "{" in written):
                layer = decode(text, string.literals)
                if self.consider((*around, layer, *unfilled(layer.text, True, string.is_percent_format))):
                    continue
            self.host.called_unread.update(_NAMED.findall(written))

    def consider(self, layers: tuple[Layer, ...]) -> bool:
        candidate = Candidate(layers[-1].text)
        if candidate.is_prose:
            return False
        if candidate.is_whole or (candidate.functions and candidate.hidden_calls()):
            self.add(layers)
            return True
        hidden = candidate.hidden_calls() if "(" in candidate.code else []  # a mere name calls nothing
        if call := candidate.first_call or next(iter(hidden), None):
            reason = "this text synchronizes, but is only a part of a function"
            self.host.skipped.append(Skipped(Snippet(self.path, layers).in_host(*call), reason))
        return False

    def add(self, layers: tuple[Layer, ...]) -> None:
        self.found.append((layers, candidate := Candidate(layers[-1].text)))
        self.host.defined |= candidate.defined
        for call in candidate.hidden_calls():
            reason = "a hole decides how this call synchronizes"
            self.host.skipped.append(Skipped(Snippet(self.path, layers).in_host(*call), reason))

    def name_snippets(self, suffix: str | None) -> None:
        """Each includes those that define what it uses, as a host joins a preamble to its kernels."""
        names = {}
        for number, (_, candidate) in enumerate(self.found, 1):
            own = suffix or (".cu" if "__global__" in candidate.code else ".cuh")
            names[candidate] = f"{self.path.name}#{number}{own}"
        for layers, candidate in self.found:
            includes = "".join(f"#include {quoted(names[each])}\n" for each in _preambles(candidate, list(names)))
            whole = (*layers, excerpt(candidate.text, 0, includes)) if includes else layers
            self.host.snippets[self.path.with_name(names[candidate])] = Snippet(self.path, whole)


def _preambles(user: Candidate, everyone: list[Candidate]) -> Iterator[Candidate]:
    """Where there is a choice, text with no kernel of its own is the likelier."""
    wanted = user.wanted
    for has_kernel in (False, True):
        definers = [each for each in everyone if ("__global__" in each.code) == has_kernel and each.defined & wanted]
        yield from definers
        wanted = wanted.difference(*(each.defined for each in definers))
