"""The compiler flags that decide how a file reads."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

DEFAULT_ARCH = 75  # nvcc's


class Flags(NamedTuple):
    """One build for one device."""

    include_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()  # as after -D: "NAME" or "NAME=VALUE"
    arch: int | None = None  # 80 for sm_80, and None where the user named no target
    arch_suffix: str = ""  # the "a" of sm_90a, or the "f" of sm_100f
    undefines: tuple[str, ...] = ()  # the macros that -U rules out; none of them is in `defines`
    forced_includes: tuple[str, ...] = ()  # as after -include: an absolute path, or a name to find in `include_dirs`
    standard: int = 17  # C++17

    @property
    def target(self) -> int:
        """The architecture that the compiler builds for."""
        return self.arch or DEFAULT_ARCH
