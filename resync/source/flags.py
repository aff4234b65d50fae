"""The compiler flags that decide how a file reads."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple


class Flags(NamedTuple):
    include_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()  # as after -D: "NAME" or "NAME=VALUE"
    arch: int = 75  # sm_75
