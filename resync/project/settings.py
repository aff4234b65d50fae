"""One file's settings, merged from the command line, its config and its compile command."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from resync.engine.inputs import Policy
from resync.project.compiler import CompilerFlags, Target, current, macro_name, parse_arch, parse_flags
from resync.project.config import Config
from resync.project.options import ConfigError, Options
from resync.project.shells import native_shell
from resync.source import Flags


class Settings(NamedTuple):
    config: Path | None
    policy: Policy
    compiler_flags: tuple[str, ...]  # of the first build, for nvcc: -I, -D and the rest, but no target, input or output
    unsafe_fixes: bool
    launches: tuple[dict[str, Any], ...]
    baseline: Path | None
    jobs: int
    include: tuple[str, ...] | None
    exclude: tuple[str, ...]


def merge(options: Options, config: Config, entries: Sequence[CompilerFlags]) -> Settings:
    """The command line outranks the config, which outranks the build."""
    stated = config.options
    layers = [
        *_flag_layers(stated, config.path.parent if config.path else Path.cwd()),
        *_flag_layers(options, Path.cwd()),
    ]
    builds = tuple(dict.fromkeys(build for entry in entries for build in _builds([entry, *layers])))
    select = stated.select if options.select is None else options.select
    # A rule that the command line selects runs even if the config ignores it.
    ignore = {*stated.ignore} - {*(options.select or ())} | {*options.ignore}
    include = stated.include if options.include is None else options.include
    baseline = None if options.no_baseline else options.baseline or stated.baseline
    return Settings(
        config=config.path,
        policy=Policy(
            builds=builds,
            select=None if select is None else frozenset(select),
            ignore=frozenset(ignore),
            style=options.style or stated.style or "plain",
        ),
        compiler_flags=_spelt(builds[0], [entries[0], *layers]),
        unsafe_fixes=bool(stated.unsafe_fixes if options.unsafe_fixes is None else options.unsafe_fixes),
        launches=config.launches,
        baseline=baseline.resolve() if baseline else None,
        jobs=options.jobs or stated.jobs or _cores(),
        include=None if include is None else tuple(include),
        exclude=(*stated.exclude, *options.exclude),
    )


def _spelt(flags: Flags, layers: list[CompilerFlags]) -> tuple[str, ...]:
    return (
        *(f"-I{folder}" for folder in flags.include_dirs),
        *("-D" + define.replace(",", "\\,") for define in flags.defines),
        *(flag for layer in layers for flag in layer.others),
    )


def _builds(layers: list[CompilerFlags]) -> list[Flags]:
    """One for each target, the newest first."""
    include_dirs = dict.fromkeys(folder.resolve() for layer in reversed(layers) for folder in layer.include_dirs)
    defines: dict[str, str] = {}
    for layer in layers:
        defines = {name: define for name, define in defines.items() if name not in layer.undefines}
        defines |= {macro_name(define): define for define in layer.defines}
    flags = Flags(
        include_dirs=tuple(include_dirs),
        defines=tuple(defines.values()),
        undefines=tuple(sorted({name for layer in layers for name in layer.undefines} - defines.keys())),
        forced_includes=tuple(dict.fromkeys(name for layer in layers for name in layer.forced_includes)),
        standard=next((layer.standard for layer in reversed(layers) if layer.standard), Flags().standard),
    )
    named: list[Target] = next((layer.targets for layer in reversed(layers) if layer.targets), [])
    newest_first = sorted(named, reverse=True)
    targets = current(newest_first) or newest_first[:1]
    return [flags._replace(arch=arch, arch_suffix=suffix) for arch, suffix in targets] or [flags]


def _flag_layers(options: Options, directory: Path) -> list[CompilerFlags]:
    target = None if options.arch is None else parse_arch(str(options.arch))
    if options.arch is not None and target is None:
        raise ConfigError(f"unknown architecture `{options.arch}`; give one such as sm_80")
    named = CompilerFlags(
        include_dirs=[directory / folder for folder in options.include_dirs],
        defines=[define for define in options.defines if macro_name(define) not in options.undefines],
        undefines=list(options.undefines),
        targets=[target] if target else [],
    )
    return [parse_flags(options.compiler_flags, native_shell(directory)), named]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
