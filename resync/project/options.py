"""Settings as a user states them, on the command line or in a config file."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


class ConfigError(Exception):
    """A setting or a path cannot be used. The message names it and is fit to show."""


@dataclass(frozen=True)
class Options:
    """Overrides of the config files. Relative paths start at the working directory."""

    config: Path | None = None
    isolated: bool = False
    select: Sequence[str] | None = None
    ignore: Sequence[str] = ()
    include: Sequence[str] | None = None
    exclude: Sequence[str] = ()
    include_dirs: Sequence[Path] = ()
    defines: Sequence[str] = ()
    arch: str | int | None = None
    compile_commands: Path | None = None
    compiler_flags: Sequence[str] = ()
    style: Literal["plain", "guarded"] | None = None
    unsafe_fixes: bool | None = None
    baseline: Path | None = None
    no_baseline: bool = False
    jobs: int | None = None
    undefines: Sequence[str] = ()
    no_cache: bool = False


def require_known(names: Iterable[str], known: Collection[str], kind: str, where: object = None) -> None:
    """Reject the first name that is not known, and suggest what was meant."""
    for name in names:
        if name not in known:
            from difflib import get_close_matches

            close = get_close_matches(name, known, n=1)
            hint = f"did you mean `{close[0]}`?" if close else f"choose from {', '.join(sorted(known))}"
            prefix = f"{where}: " if where else ""
            raise ConfigError(f"{prefix}unknown {kind} `{name}`; {hint}")
