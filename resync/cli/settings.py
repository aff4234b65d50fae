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
from resync.source import Flags


@click.command(cls=ProjectCommand)
@click.option("--files", "list_files", is_flag=True, help="List the files that would be checked instead.")
def settings(job: Job, list_files: bool) -> None:
    """Print the settings in effect for each path."""
    files = job.files
    if list_files:
        job.terminal.result("".join(relative_name(file) + "\n" for file in files))
    else:
        job.terminal.result("\n".join("".join(_as_toml(job.workspace, path)) for path in job.named))


def _target(flags: Flags) -> str | None:
    return f"sm_{flags.arch}{flags.arch_suffix}" if flags.arch else None


def _as_toml(workspace: Workspace, path: Path) -> Iterator[str]:
    found = workspace.settings(path)
    flags, *other_builds = found.policy.builds
    values = {
        "select": [rule.name for rule in workspace.rules if found.policy.enables(rule.name)],
        "include": found.include,
        "exclude": found.exclude,
        "include-dirs": flags.include_dirs,
        "defines": flags.defines,
        "undefines": flags.undefines,
        "arch": _target(flags),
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
    for build in other_builds:
        words = [_target(build), *(f"-D{each}" for each in build.defines), *(f"-U{each}" for each in build.undefines)]
        yield f"# also built with {json.dumps(list(filter(None, words)), ensure_ascii=False)}\n"
    if found.launches:
        yield f"# and {len(found.launches)} [[launch]]\n"
