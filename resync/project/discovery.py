"""Walking a folder for source files, past those that git ignores or the settings exclude."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from resync.embedded import HOST_NAME
from resync.project.git import is_tracked, kept_names
from resync.project.options import ConfigError
from resync.syntax.files import File, Read, header_name, included_names

SOURCE_SUFFIX = re.compile(
    r"\.(cu|cuh|cuinc|cuinl|hip|c|cc|cpp|cxx|h|hh|hpp|hxx|inc|inl|ipp|tcc|tpp|txx)", re.IGNORECASE
)


class Patterns:
    """Patterns in the syntax of `.gitignore`, relative to a folder. Outside it, only unanchored ones match."""

    def __init__(self, folder: Path, lines: Sequence[str], origin: object) -> None:
        from pathspec import GitIgnoreSpec

        self._prefix = folder.as_posix().rstrip("/") + "/"
        try:
            self._spec = GitIgnoreSpec.from_lines(lines)
        except ValueError as error:
            raise ConfigError(f"{origin}: {error}") from error

    def verdict(self, path: Path, is_folder: bool) -> bool | None:
        """True for a match, False for a match of a `!` pattern, and None if no pattern speaks of the path."""
        name = (path.as_posix() + "/" * is_folder).removeprefix(self._prefix)
        return self._spec.check_file(name).include if name else None


class Selection(NamedTuple):
    """What the settings say about the contents of one folder."""

    include: Patterns | None
    exclude: Sequence[Patterns]

    def includes(self, file: Path) -> bool:
        return bool(self.include.verdict(file, False) if self.include else is_source(file))


def is_source(file: Path) -> bool:
    return bool(SOURCE_SUFFIX.fullmatch(file.suffix) or HOST_NAME.search(file.name))


def walk(root: Path, selection: Callable[[Path], Selection], read: Read) -> list[Path]:
    """The files in a folder that the settings take."""
    # Whoever names an excluded folder wants what is in it.
    overruled = [patterns for patterns in selection(root).exclude if patterns.verdict(root, True)]

    def is_allowed(path: Path, is_folder: bool) -> bool:
        if not is_open(path.parent):
            return False
        rules = [patterns for patterns in selection(path.parent).exclude if patterns not in overruled]
        return not is_excluded(path, is_folder, rules)

    @cache
    def is_open(folder: Path) -> bool:
        return folder == root or is_allowed(folder, True)

    taken, unlisted = [], []
    for file in kept_files(root, lambda file: is_allowed(file, False), is_open):
        if (chosen := selection(file.parent)).includes(file):
            taken.append(file)
        elif chosen.include is None:
            unlisted.append(file)
    return [*taken, *_included_cuda(taken, unlisted, read)]


def _included_cuda(sources: list[Path], unlisted: list[Path], read: Read) -> Iterator[Path]:
    """The files with other suffixes that the sources include, where either shows CUDA."""
    by_name = defaultdict(list)
    for path in unlisted:
        by_name[path.name].append(path)
    pending = list(sources)
    while pending and by_name:
        data = read(includer := pending.pop()) or b""
        for written in included_names(data.decode("latin-1")):
            for path in by_name.pop(header_name(written).rpartition("/")[2], ()):
                pending.append(path)
                if File(includer, data).shows_cuda or File(path, read(path) or b"").shows_cuda:
                    yield path


def kept_files(root: Path, takes: Callable[[Path], bool], enters: Callable[[Path], bool]) -> Iterator[Path]:
    """Links are not followed: what they lead to is either found in its own place, or not under the root."""
    pending = [root]
    while pending:
        folder = pending.pop()
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan}
        if ".git" in entries or ".gitignore" in entries or (folder == root and is_tracked(root)):
            names = kept_names(folder)
            folders = [folder / name for name in names if name.endswith("/") and os.path.isdir(folder / name)]
        else:
            names = list(entries)
            folders = [folder / name for name in names if entries[name].is_dir(follow_symlinks=False)]
        pending += filter(enters, folders)
        # git also lists the files that were deleted since the last commit.
        files = filter(takes, (folder / name for name in names))
        yield from (file for file in files if os.path.isfile(file) and not os.path.islink(file))


def is_excluded(path: Path, is_folder: bool, rules: Sequence[Patterns]) -> bool:
    """The last list that speaks of the path decides."""
    verdicts = (patterns.verdict(path, is_folder) for patterns in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)
