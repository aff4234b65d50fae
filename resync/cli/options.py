"""The arguments that every command over a project takes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from resync.cli.job import Job
from resync.cli.terminal import Terminal
from resync.project import Options, Workspace

PATH = click.Path(path_type=Path, readable=False)


def _names(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...] | None:
    """Rule names, from a flag that may be repeated and may hold a list with commas."""
    names = tuple(name.strip() for value in values for name in value.split(",") if name.strip())
    if values and not names:
        raise click.BadParameter("name at least one rule")
    return names or None


def _option(names: str, description: str, **settings: Any) -> click.Option:
    return click.Option(names.split(), help=description, **settings)


def _shared_parameters() -> list[click.Parameter]:
    rules: dict[str, Any] = {"multiple": True, "metavar": "RULE,...", "callback": _names}
    patterns: dict[str, Any] = {"multiple": True, "metavar": "PATTERN"}
    file: dict[str, Any] = {"type": PATH, "metavar": "FILE"}
    return [
        click.Argument(["paths"], nargs=-1, metavar="[PATH]... [-- COMPILER_FLAG...]"),
        _option("--select", "Run only these rules.", **rules),
        _option("--ignore", "Do not run these rules.", **rules),
        _option("--unsafe-fixes/--no-unsafe-fixes", "Also make the fixes that guess at intent.", default=None),
        _option("--style", "`guarded` still builds with CUDA 8.", type=click.Choice(["plain", "guarded"])),
        _option("-I include_dirs", "Look for headers here.", multiple=True, type=PATH, metavar="FOLDER"),
        _option("-D defines", "Define a macro.", multiple=True, metavar="NAME[=VALUE]"),
        _option("-U undefines", "Rule out the #if arms that need this macro.", multiple=True, metavar="NAME"),
        _option("--arch", "The only target, which chooses among #if arms.", metavar="sm_XX"),
        _option("-p --compile-commands", "Take flags from compile_commands.json, or its folder.", type=PATH),
        _option("--include", "In folders, take the files that match, whatever their suffix.", **patterns),
        _option("--exclude", "In folders, skip what matches.", **patterns),
        _option("--force-exclude", "Apply `exclude` to files that are named, too.", is_flag=True),
        _option("--stdin-filename", "The path that `-` stands for.", **file),
        _option("--baseline", "Leave out the findings that this file records.", **file),
        _option("--no-baseline", "Disregard the baseline that the config names.", is_flag=True),
        _option("--config", "Use this config for every file.", **file),
        _option("--isolated", "Use no config.", is_flag=True),
        _option("--no-cache", "Neither read nor write the results of other runs.", is_flag=True),
        _option("-j --jobs", "Worker processes.  [default: all cores]", type=click.IntRange(1), metavar="N"),
        _option("--color", "[default: auto]", type=click.Choice(["auto", "always", "never"]), default="auto"),
        _option("-q --quiet", "Print no progress and no summary.", is_flag=True),
    ]


class ProjectCommand(click.Command):
    """A command that gets the shared arguments as one parameter, `job`."""

    def __init__(self, name: str, callback: Callable[..., Any], params: list[click.Parameter], **rest: Any) -> None:
        super().__init__(name, callback=callback, params=params + _shared_parameters(), **rest)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        remaining = super().parse_args(ctx, args[:split])
        ctx.params["compiler_flags"] = args[split + 1 :]
        return remaining

    def invoke(self, ctx: click.Context) -> Any:
        given = ctx.params
        for first, second in (("config", "isolated"), ("baseline", "no_baseline")):
            if given[first] and given[second]:
                raise click.UsageError(f"--{first} and --{second.replace('_', '-')} contradict each other", ctx)
        stated = {field.name: given.pop(field.name) for field in fields(Options)}
        given["job"] = Job(
            Workspace(Options(**{name: value for name, value in stated.items() if value not in (None, ())})),
            Terminal(given.pop("color"), given.pop("quiet")),
            given.pop("paths") or (".",),
            given.pop("stdin_filename"),
            given.pop("force_exclude"),
        )
        return super().invoke(ctx)
