"""The streams. Results have standard output to themselves, and all else goes to standard error."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from resync.report import Palette

if TYPE_CHECKING:
    from rich.progress import Progress

SECONDS_BEFORE_BAR = 0.5
SECONDS_BETWEEN_FRAMES = 0.1
SECONDS_BETWEEN_LOG_LINES = 10


class Terminal:
    def __init__(self, colour: str, quiet: bool) -> None:
        self.quiet = quiet
        self.out, self.err = (Palette(_takes_colour(stream, colour)) for stream in (sys.stdout, sys.stderr))
        self._title: str | None = None
        self._next_update = 0.0
        self._bar: Progress | None = None

    def result(self, content: str | bytes) -> None:
        print_result(content)

    def say(self, lines: Iterable[str]) -> None:
        if not self.quiet:
            sys.stderr.writelines(line + "\n" for line in lines)

    def warn(self, message: str) -> None:
        self.say([f"resync: {self.err('warning', 'warning')}: {self.err(message)}"])

    @contextmanager
    def progress(self, title: str) -> Iterator[None]:
        """Within this, `advance` shows a bar on a terminal and a line now and then in a log. Quick work shows none."""
        self._title = None if self.quiet else title
        self._next_update = time.monotonic() + (
            SECONDS_BEFORE_BAR if sys.stderr.isatty() else SECONDS_BETWEEN_LOG_LINES
        )
        try:
            yield
        finally:
            if self._bar:
                self._bar.stop()
            self._title = self._bar = None

    def advance(self, done: int, total: int) -> None:
        if self._title is None or time.monotonic() < self._next_update:
            return
        if sys.stderr.isatty():
            self._bar = self._bar or self._start_bar(self._title)
            self._bar.update(self._bar.task_ids[0], completed=done, total=total, refresh=True)
            self._next_update = time.monotonic() + SECONDS_BETWEEN_FRAMES
        else:
            self.say([f"{self._title}: {done:,} of {total:,}"])
            self._next_update = time.monotonic() + SECONDS_BETWEEN_LOG_LINES

    def _start_bar(self, title: str) -> Progress:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress

        # No thread refreshes it, because the engine forks.
        bar = Progress(
            "{task.description}",
            BarColumn(),
            MofNCompleteColumn(),
            console=Console(stderr=True, no_color=not self.err.coloured),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        bar.add_task(title)
        bar.start()
        return bar


def print_result(content: str | bytes) -> None:
    """Always UTF-8 with line ends untouched, whatever the locale."""
    # With PYTHONUNBUFFERED, `sys.stdout.buffer` may write only a part, and raise nothing.
    with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
        stream.write(content if isinstance(content, bytes) else content.encode(errors="surrogateescape"))


def _takes_colour(stream: TextIO, choice: str) -> bool:
    if choice != "auto":
        return choice == "always"
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
