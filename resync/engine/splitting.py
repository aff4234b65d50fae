"""Splits the named files into parts that can be analysed, repaired and cached each by itself.

This is a guess from the text. A part that turns out to need another's files is merged with it.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from resync.engine.catalogue import Catalogue
from resync.model.partition import Partition
from resync.syntax.files import header_name, nearest
from resync.syntax.lexing import only_code, words_in
from resync.syntax.primitives import PRIMITIVES
from resync.syntax.vocabulary import DEVICE_CODE, SYNCHRONIZES

_BUILT_IN = re.compile("|".join(row.name for row in PRIMITIVES if row.synchronizes and not row.library).encode())
_STUB = re.compile(r"#[ \t]*+(?:define|undef|ifn?def)[ \t]++\w++")  # as of `__device__`, for a host compiler
_DEFINITION = re.compile(r"#[ \t]*+define[ \t]++(\w++)((?:[^\n\\]++|\\\r?\n|\\)*+)")


class Share(NamedTuple):
    """The named files of one part."""

    files: tuple[Path, ...]
    is_host_code: bool = False  # they show no CUDA, so a named file that includes them is left to its own part


def split(catalogue: Catalogue) -> list[Share]:
    named = sorted(map(str, catalogue.named))
    if len(named) < 2:
        return [Share(tuple(catalogue.named))]
    includers = _includers(catalogue, named)
    joined = Partition[str]()
    bound = [file for file in includers if _binds(catalogue, file)]
    is_bound = set(bound)
    for header in bound:
        joined.join(header, includers[header])
        bound += (each for each in includers[header] if each not in is_bound)
        is_bound.update(includers[header])
    is_bound |= _join_fragments(catalogue, [file for file in named if file in is_bound], joined)
    shares = defaultdict(list)
    for file in named:
        shares[joined.find(file) if file in is_bound else None].append(catalogue.paths[file])
    return [Share(tuple(files), leader is None) for leader, files in shares.items()]


def merged(shares: list[Share], needs: dict[Share, set[Path]]) -> list[Share]:
    """Each with those whose files it needs. Of the host code, it takes only these files."""
    joined, found = Partition[Path](), defaultdict[Path | None, list[Path]](list)
    for share in shares:
        if share in needs or not share.is_host_code:
            joined.join(share.files[0], (*share.files, *needs.get(share, ())))
    bound = set(joined)
    for file in sorted((file for share in shares for file in share.files), key=str):
        found[joined.find(file) if file in bound else None].append(file)
    return [Share(tuple(files), leader is None) for leader, files in found.items()]


def weight(catalogue: Catalogue, share: Share) -> int:
    """The bytes that may have to be analysed."""
    return sum(len(catalogue.texts[file]) for file in map(str, share.files) if _synchronizes(catalogue, file))


def _synchronizes(catalogue: Catalogue, file: str) -> bool:
    return _BUILT_IN.search(catalogue.texts[file]) is not None


def _binds(catalogue: Catalogue, file: str) -> bool:
    if file.endswith((".cu", ".cuh")) or _synchronizes(catalogue, file):
        return True
    text = catalogue.texts[file].decode("latin-1")
    return DEVICE_CODE.search(text) and DEVICE_CODE.search(_STUB.sub("", only_code(text)))


def _includers(catalogue: Catalogue, named: list[str]) -> dict[str, set[str]]:
    """These files and all that they include, each with those among them that include it."""
    found: dict[str, set[str]] = {file: set() for file in named}
    pending, meant = list(named), dict[tuple[str, str], str | None]()
    for file in pending:
        for written in catalogue.includes(file):
            if (key := (os.path.dirname(file), written)) not in meant:
                meant[key] = catalogue.beside(file, written) or nearest(
                    catalogue.namesakes, header_name(written), key[0], in_any_case=True
                )
            if header := meant[key]:
                pending += [] if header in found else [header]
                found.setdefault(header, set()).add(file)
    return found


def _join_fragments(catalogue: Catalogue, files: list[str], joined: Partition[str]) -> set[str]:
    """A file that uses a macro which synchronizes, and includes no definition of it, goes with the nearest."""
    homes = defaultdict[str, list[str]](list)
    for file in files:
        data = catalogue.texts[file]
        if b"define" in data:
            for name, body in _DEFINITION.findall(data.decode("latin-1")):
                is_alias = ("(" in body or "__" in body) and SYNCHRONIZES.search(body)
                is_alias = is_alias or not homes.keys().isdisjoint(words_in(body))
                if is_alias and not name.startswith("__"):
                    homes[name].append(file)
    found = set()
    for name, own in homes.items():
        for user in catalogue.mentioning([name]):
            if joined.find(user) not in map(joined.find, own):
                joined.join(max(own, key=lambda home: len(os.path.commonpath([home, user]))), [user])
                found.add(user)
    return found
