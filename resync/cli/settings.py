"""`resync settings`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

import click

from resync.cli.job import Job
from resync.cli.options import ProjectCommand
from resync.patch import relative_name
from resync.project import Workspace


@click.command(cls=ProjectCommand)
@click.option("--files", "list_files", is_flag=True, help="List the files that would be checked instead.")
def settings(job: Job, list_files: bool) -> None:
    """Print the settings in effect for each path."""
    files = job.files
    if list_files:
        job.terminal.result("".join(relative_name(file) + "\n" for file in files))
    else:
        paths = [job.stdin_path or Path(given).resolve() for given in job.paths]
        job.terminal.result("\n".join("".join(_as_toml(job.workspace, path)) for path in paths))


def _as_toml(workspace: Workspace, path: Path) -> Iterator[str]:
    found = workspace.settings(path)
    flags = found.policy.flags
    values = {
        "select": [rule.name for rule in workspace.rules if found.policy.enables(rule.name)],
        "include": found.include,
        "exclude": found.exclude,
        "include-dirs": flags.include_dirs,
        "defines": flags.defines,
        "arch": f"sm_{flags.arch}",
        "compiler-flags": [flag for flag in found.compiler_flags if not flag.startswith(("-I", "-D"))],
        "style": found.policy.style,
        "unsafe-fixes": found.unsafe_fixes,
        "baseline": found.baseline,
        "jobs": found.jobs,
    }
    yield f"# {relative_name(path)}: {f'from {relative_name(found.config)}' if found.config else 'no config file'}\n"
    for key, value in values.items():
        if value is not None:
            yield f"{key} = {json.dumps(value, default=str, ensure_ascii=False)}\n"
    if found.launches:
        yield f"# and {len(found.launches)} [[launch]]\n"
