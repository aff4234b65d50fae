"""Running a project's own tests on a patched copy of its tree."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from resync.project import ConfigError
from resync.validate.outcomes import Outcome, Result
from resync.validate.processes import run, scratch

DEFAULT_LIMIT = 3600.0
SHOWN_LINES = 12


def run_project_tests(command: str, rewritten: Mapping[Path, bytes], limit: float) -> Result:
    """The tree is the git checkout around the working directory, or else that directory."""
    here = Path.cwd().resolve()
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    if outside := [path for path in rewritten if not path.is_relative_to(root)]:
        raise ConfigError(f"--run copies {root}, and {outside[0]} is outside it; run it from a folder that holds both")
    with scratch() as folder:
        copy = folder / (root.name or "tree")
        _copy_tree(root, copy)
        for path, text in rewritten.items():
            patched = copy / path.relative_to(root)
            patched.touch()
            patched.chmod(patched.stat().st_mode | 0o200)
            patched.write_bytes(text)
        finished = run(["/bin/sh", "-c", f"exec 2>&1\n{command}"], limit, cwd=copy / here.relative_to(root))
    if finished.status == 0:
        return Result(root, command, "command", Outcome("passed", "on a patched copy of the tree"))
    ending = f"it did not finish in {limit:g} s" if finished.status is None else f"it exited with {finished.status}"
    last_lines = tuple(finished.output.splitlines()[-SHOWN_LINES:])
    return Result(root, command, "command", Outcome("failed", ending, notes=last_lines))


def _copy_tree(root: Path, copy: Path) -> None:
    def skipped(folder: str, names: list[str]) -> list[str]:
        # The copy itself may lie within the tree, and a pipe or a socket cannot be copied.
        paths = (Path(folder, name) for name in names)
        return [
            path.name
            for path in paths
            if path.name == ".git" or path == copy.parent or not (path.is_symlink() or path.is_dir() or path.is_file())
        ]

    shutil.copytree(root, copy, symlinks=True, ignore=skipped)
    # A link must lead where it did, except that one into the tree now leads into the copy.
    for folder, subfolders, files in os.walk(copy):
        for link in filter(Path.is_symlink, (Path(folder, name) for name in (*subfolders, *files))):
            target = Path(os.path.realpath(root / link.relative_to(copy)))
            link.unlink()
            link.symlink_to(copy / target.relative_to(root) if target.is_relative_to(root) else target)
