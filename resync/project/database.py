"""The flags that `compile_commands.json` holds for each file."""

from __future__ import annotations

import ntpath
import os
import re
from pathlib import Path
from typing import Any

from resync.project.compiler import CompilerFlags, current, parse_flags
from resync.project.options import ConfigError
from resync.project.shells import Shell, WindowsShell, drive, native_shell

# Of a build's other flags, only those that change what device code means are worth repeating.
MEANINGFUL = re.compile(
    r"--?(std=|pre-include=|expt-|extended-lambda|use_fast_math|(fmad|ftz|prec-div|prec-sqrt|maxrregcount)=)"
)
_FOR_AMD = re.compile(r"^\S*\bhipcc\b| -x ?hip\b| --(offload-arch|amdgpu-target)=gfx")
_WINDOWS_COMPILER = re.compile(r'(?i)("[^"]*|\S*)\.exe\b')


class CompileCommands:
    def __init__(self, path: Path) -> None:
        self.path = path / "compile_commands.json" if path.is_dir() else path
        self._entries: dict[Path, list[dict[str, Any]]] = {}
        self._first_below: dict[Path, Path] = {}
        self._parsed: dict[Path, list[CompilerFlags]] = {}
        entries = self._load()
        self._recorded_in = _windows_build_folder(entries)
        for entry in entries:
            self._entries.setdefault(self._shell(entry).path(entry["file"]).resolve(), []).append(entry)
        for file in sorted(self._entries, key=lambda file: (file.suffix != ".cu", len(file.parts), file)):
            for folder in file.parents:
                self._first_below.setdefault(folder, file)

    def builds(self, path: Path) -> list[CompilerFlags]:
        """A file with no entry, such as a header, borrows those of its namesake or of its nearest neighbour."""
        neighbours = (self._first_below.get(folder) for folder in path.parents)
        file = next((file for file in (path, path.with_suffix(".cu"), *neighbours) if file in self._entries), None)
        if file is None:
            return [CompilerFlags()]
        if file not in self._parsed:
            self._parsed[file] = [self._parse(entry) for entry in self._entries[file]]
        return self._parsed[file]

    def _shell(self, entry: dict[str, Any]) -> Shell:
        folder = entry["directory"]
        if not (drive(folder) or "\\" in folder + entry["file"] or _WINDOWS_COMPILER.match(entry.get("command") or "")):
            return native_shell(self.path.parent / folder)
        directory = WindowsShell(self.path.parent, self._recorded_in).path(folder)
        return WindowsShell(directory, folder if self._recorded_in and drive(folder) else "")

    def _parse(self, entry: dict[str, Any]) -> CompilerFlags:
        try:
            shell = self._shell(entry)
            words = entry.get("arguments") or shell.split(entry["command"])
            flags = parse_flags(words[1:], shell)
        except (ValueError, ConfigError) as error:
            raise ConfigError(f"{self.path}: in the command for {entry['file']}: {error}") from error
        flags.others = [flag for flag in flags.others if MEANINGFUL.match(flag)]
        flags.targets = current(flags.targets)
        flags.defines += ["__HIP__"] if _FOR_AMD.search(" ".join(words)) else []
        return flags

    def _load(self) -> list[dict[str, Any]]:
        import json

        try:
            entries = json.loads(self.path.read_bytes())
        except OSError as error:
            raise ConfigError(f"cannot read {self.path}: {error.strerror}") from error
        except ValueError as error:
            raise ConfigError(f"{self.path} is not valid JSON: {error}") from error
        if not isinstance(entries, list):
            raise ConfigError(f"{self.path} must hold a list of compile commands")
        for number, entry in enumerate(entries, 1):
            if not _is_entry(entry):
                raise ConfigError(
                    f"{self.path}: entry {number} needs `directory`, `file`, and `command` or `arguments`"
                )
        return entries


def _windows_build_folder(entries: list[dict[str, Any]]) -> str:
    """What the folder of a database was called on Windows, if it is read from another system, such as WSL."""
    folders = [entry["directory"] for entry in entries if os.name != "nt" and drive(entry["directory"])]
    alike = [folder for folder in folders if drive(folder) == drive(folders[0]) and ntpath.isabs(folder)]
    return ntpath.commonpath(alike) if alike else ""


def _is_entry(entry: object) -> bool:
    if not isinstance(entry, dict):
        return False
    words = entry.get("arguments") or [entry.get("command")]
    texts = [entry.get("directory"), entry.get("file")]
    return isinstance(words, list) and all(isinstance(text, str) for text in texts + words) and bool(words[0])
