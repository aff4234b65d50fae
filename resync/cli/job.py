"""What one run of a command works on."""

from __future__ import annotations

import gc
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import click

from resync.api import Review
from resync.cli.terminal import Terminal
from resync.engine.workers import collecting_by_hand
from resync.project import Workspace


@dataclass(eq=False, repr=False)
class Job:
    workspace: Workspace
    terminal: Terminal
    paths: Sequence[str]
    stdin_filename: Path | None
    force_exclude: bool

    def __post_init__(self) -> None:
        if "-" in self.paths and len(self.paths) > 1:
            raise click.UsageError("`-` cannot be mixed with other paths")
        if self.stdin_filename and not self.stdin_path:
            raise click.UsageError("--stdin-filename needs `-` as the path")

    @property
    def stdin_path(self) -> Path | None:
        """The file that standard input stands for, if it is to be read."""
        return (self.stdin_filename or Path("stdin.cu")).resolve() if "-" in self.paths else None

    @property
    def named(self) -> list[Path]:
        return [self.stdin_path or Path(given).resolve() for given in self.paths]

    @cached_property
    def overlay(self) -> dict[Path, bytes]:
        return {self.stdin_path: sys.stdin.buffer.read()} if self.stdin_path else {}

    @cached_property
    def files(self) -> list[Path]:
        files = [self.stdin_path] if self.stdin_path else self.workspace.discover(self.paths)
        if self.force_exclude:
            return [file for file in files if not self.workspace.excludes(file)]
        if not files:
            self.terminal.warn(f"no source files in {', '.join(self.paths)}")
        return files

    def review(
        self, title: str = "Checking", rewritten: Mapping[Path, bytes] | None = None, since: str | None = None
    ) -> Review:
        overlay = {**self.overlay, **(rewritten or {})}
        with self.terminal.progress(title), collecting_by_hand():
            review = Review(self.workspace, self.files, overlay, self.terminal.advance, self.named, since)
            gc.freeze()  # or the collector would go through the whole model as soon as it is back on
        return review
