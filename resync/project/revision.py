"""A checkout's files as they were at a git revision."""

from __future__ import annotations

import io
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from resync.engine import Inputs
from resync.project.discovery import is_source
from resync.project.git import checkout_around, git
from resync.project.options import ConfigError


def texts_at(revision: str, root: Path, present: Collection[Path]) -> dict[Path, bytes | None]:
    """The source files that differ from today's. Those of `present` that the revision lacks are None."""
    if checkout_around(root) != root:
        raise ConfigError("--since needs the files to be in a git checkout")
    asked = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{tree}}")
    if not (tree := git(root, *asked, codes=(0, 1)).decode().strip()):
        raise ConfigError(f"--since: git has no revision `{revision}` in {root}; a shallow clone must fetch it first")
    rows = [row.partition("\t") for row in _listed(root, "ls-tree", "-r", "-z", tree)]
    objects = {name: description.split() for description, _, name in rows}
    changed = _listed(root, "diff", "--no-ext-diff", "--no-renames", "--name-only", "-z", tree, "--")
    blobs = {
        root / name: objects[name][2]
        for name in changed
        if name in objects and objects[name][0].startswith("100") and (root / name in present or is_source(Path(name)))
    }
    texts: dict[Path, bytes | None] = dict.fromkeys(set(present) - {root / name for name in objects})
    texts.update(zip(blobs, _contents(root, blobs.values()), strict=True))
    for name, (_, kind, commit) in objects.items():
        if kind == "commit" and (inside := {file for file in present if file.is_relative_to(root / name)}):
            texts = {file: text for file, text in texts.items() if file not in inside}
            texts |= texts_at(commit, root / name, inside)
    return texts


def inputs_at(texts: Mapping[Path, bytes | None], today: Inputs) -> Inputs:
    """Today's settings, on the earlier texts. A file that is gone is checked too, as it may have been renamed."""
    gone = [path for path, text in texts.items() if text is not None and today.read(path) is None]

    def existing(paths: Sequence[Path]) -> list[Path]:
        return sorted(path for path in (*paths, *gone) if texts.get(path, b"") is not None)

    return replace(
        today,
        files=existing(today.files),
        evidence=existing(today.evidence),
        read=lambda path: texts[path] if path in texts else today.read(path),
    )


def _listed(root: Path, *arguments: str) -> list[str]:
    return os.fsdecode(git(root, *arguments)).split("\0")[:-1]


def _contents(root: Path, blobs: Collection[str]) -> list[bytes]:
    stream = io.BytesIO(git(root, "cat-file", "--batch", stdin="".join(f"{each}\n" for each in blobs).encode()))
    contents = []
    for blob in blobs:
        if not (size := stream.readline().split()[-1]).isdigit():
            raise ConfigError(f"--since: git lacks the object {blob} in {root}")
        contents.append(stream.read(int(size) + 1)[:-1])
    return contents
