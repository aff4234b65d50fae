"""How a command's words and paths are written, on this system or on the one that recorded it."""

from __future__ import annotations

import ntpath
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

_WINDOWS_WORD = re.compile(r'(?:\\\\|\\"|"(?:\\\\|\\"|[^"])*+"?|[^\s"])++')
_WINDOWS_QUOTE = re.compile(r'(?<!\\)(\\*+)"')


@dataclass(frozen=True)
class Shell:
    directory: Path

    def split(self, command: str) -> list[str]:
        return shlex.split(command)

    def name(self, written: str) -> str:
        return written

    def path(self, written: str) -> Path:
        return self.directory / self.name(written)


@dataclass(frozen=True)
class WindowsShell(Shell):
    """A backslash is part of a path, and escapes only a quote."""

    recorded: str = ""  # the absolute name that `directory` had on Windows, if it is now read elsewhere

    def split(self, command: str) -> list[str]:
        def unquoted(match: re.Match[str]) -> str:
            pairs, is_escaped = divmod(len(match[1]), 2)
            return "\\" * pairs + '"' * is_escaped

        return [_WINDOWS_QUOTE.sub(unquoted, word) for word in _WINDOWS_WORD.findall(command)]

    def name(self, written: str) -> str:
        if self.recorded and drive(written) == drive(self.recorded):
            written = ntpath.relpath(written, self.recorded)
        return written.replace("\\", "/")


def drive(written: str) -> str:
    return PureWindowsPath(written).drive.lower()


def native_shell(directory: Path) -> Shell:
    return WindowsShell(directory) if os.name == "nt" else Shell(directory)
