"""What git knows of a project."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from resync.project.options import ConfigError

# A hook inherits these from git, and they would point every command at the hook's own repository.
_LOCATORS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_ENTRY = re.compile(r"(?:(\d{6}) [0-9a-f]+ \d\t)?([^\0]+)\0")
_SUBMODULE = "160000"  # as a mode
_LIST = ("ls-files", "-z", "--stage", "--cached", "--others", "--exclude-standard")


def git(folder: Path, *arguments: str, stdin: bytes = b"", codes: tuple[int, ...] = (0,)) -> bytes:
    """The output of a command that is run in a folder."""
    # A repository's config can name any program as its file system monitor.
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=", *arguments]
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATORS}
    try:
        result = subprocess.run(command, input=stdin, capture_output=True, env=environment)
    except OSError as error:
        raise ConfigError(f"cannot run git, which lists the files of {folder}: {error.strerror}") from error
    if result.returncode not in codes:
        raise ConfigError(f"git failed in {folder}: {os.fsdecode(result.stderr).strip().removeprefix('fatal: ')}")
    return result.stdout


def checkout_around(path: Path) -> Path | None:
    """The root of the innermost checkout that holds an absolute path."""
    return next((folder for folder in (path, *path.parents) if _is_root(folder)), None)


def repository_of(files: Sequence[Path]) -> Path:
    """The checkout that the user is in, or else the one that holds the files, or else the working directory."""
    here = Path.cwd()
    roots = filter(None, map(checkout_around, [here, *files[:1]]))
    return next((root for root in roots if all(file.is_relative_to(root) for file in files[:1])), here)


def _is_root(folder: Path) -> bool:
    return os.path.isfile(folder / ".git" / "HEAD") or os.path.isfile(folder / ".git")


def is_tracked(folder: Path) -> bool:
    """Whether a folder lies in a checkout that does not ignore it."""
    root = checkout_around(folder)
    if root is None or root == folder:
        return root is not None
    name = os.fsencode(f"./{folder.relative_to(root).as_posix()}\0")
    return not git(root, "check-ignore", "-z", "--stdin", stdin=name, codes=(0, 1))


def kept_names(folder: Path) -> list[str]:
    """What git keeps below a folder, or would if that were a checkout. A checkout inside it is one name, with a `/`."""
    if is_tracked(folder):
        listed = git(folder, *_LIST)
    else:
        from tempfile import TemporaryDirectory

        with TemporaryDirectory() as empty:
            git(Path(empty), "init", "--bare", "--template=")
            listed = git(folder, f"--git-dir={empty}", "--work-tree=.", *_LIST)
    entries = _ENTRY.findall(os.fsdecode(listed))
    return list(dict.fromkeys(name + "/" * (mode == _SUBMODULE) for mode, name in entries))
