"""Walking a folder for source files, past those that git ignores or the settings exclude."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from resync.project.options import ConfigError

SOURCE_SUFFIX = re.compile(r"\.(cu|cuh|cuinc|cuinl|c|cc|cpp|cxx|h|hh|hpp|hxx|inc|inl|ipp|tcc|tpp|txx)", re.IGNORECASE)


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
        return bool(self.include.verdict(file, False) if self.include else SOURCE_SUFFIX.fullmatch(file.suffix))


def walk(root: Path, selection: Callable[[Path], Selection]) -> Iterator[Path]:
    """Links are not followed: what they lead to is either found in its own place, or not under the root."""
    outer = _inherited_ignores(root)
    # Whoever names an ignored folder wants what is in it.
    overruled = [patterns for patterns in (*outer, *selection(root).exclude) if patterns.verdict(root, True)]
    pending = [(root, [patterns for patterns in outer if patterns not in overruled])]
    while pending:
        folder, ignores = pending.pop()
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan}
        if entries.pop(".git", None):
            ignores = _repository_ignores(folder)
        if ".gitignore" in entries:
            ignores = ignores + _ignore_file(folder, folder / ".gitignore")
        chosen = selection(folder)
        rules = ignores + [patterns for patterns in chosen.exclude if patterns not in overruled]
        for name, entry in entries.items():
            path = folder / name
            if entry.is_dir(follow_symlinks=False):
                if not is_excluded(path, True, rules):
                    pending.append((path, ignores))
            elif entry.is_file(follow_symlinks=False) and chosen.includes(path) and not is_excluded(path, False, rules):
                yield path


def is_excluded(path: Path, is_folder: bool, rules: Sequence[Patterns]) -> bool:
    """The last list that speaks of the path decides."""
    verdicts = (patterns.verdict(path, is_folder) for patterns in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _inherited_ignores(folder: Path) -> list[Patterns]:
    top = next((parent for parent in folder.parents if (parent / ".git").exists()), None)
    if top is None:
        return []
    between = [parent for parent in reversed(folder.parents) if parent.is_relative_to(top)]
    found = (patterns for parent in between for patterns in _ignore_file(parent, parent / ".gitignore"))
    return [*_repository_ignores(top), *found]


def _repository_ignores(top: Path) -> list[Patterns]:
    personal = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git", "ignore")
    return _ignore_file(top, personal) + _ignore_file(top, top / ".git" / "info" / "exclude")


def _ignore_file(folder: Path, file: Path) -> list[Patterns]:
    if not file.is_file():
        return []
    lines = file.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
    patterns = [line for line in lines if _is_pattern(line)]
    return [Patterns(folder, patterns, file)] if patterns else []


def _is_pattern(line: str) -> bool:
    """git passes over a malformed line, where pathspec would reject the whole file."""
    try:
        Patterns(Path(), [line], line)
    except ConfigError:
        return False
    return True
