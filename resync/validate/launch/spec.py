"""How to run a kernel, as a user states it."""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from resync.embedded import host_of
from resync.project.options import ConfigError, require_known

Extent = tuple[int, int, int]
Value: TypeAlias = "int | float | str | list[Value] | dict[str, Value]"

LONGEST_LABEL = 48
MAX_BLOCK = 1024
TOLERANCE, DOUBLE_TOLERANCE = 1e-5, 1e-10
MAX_SHARED_BYTES = 1 << 20


@dataclass(frozen=True)
class Launch:
    """What is None or absent has yet to come from the source, or to be chosen."""

    file: Path
    kernel: str
    name: str | None = None
    overload: int | None = None  # counted from 1
    grid: Extent | None = None
    block: Extent | None = None
    shared_bytes: int | None = None
    template_arguments: tuple[str, ...] | None = None
    args: Mapping[str, Value] = field(default_factory=dict)
    globals: Mapping[str, Value] = field(default_factory=dict)
    compare: Mapping[str, str] = field(default_factory=dict)
    tolerance: float | None = None
    seed: int = 0
    backends: tuple[str, ...] = ("cpu", "gpu")
    folder: Path = Path()  # where the paths of data files start
    clear_shared: bool = False

    @property
    def label(self) -> str:
        arguments = f"<{', '.join(self.template_arguments)}>" if self.template_arguments else ""
        arguments = arguments if len(arguments) <= LONGEST_LABEL else "<...>"
        return self.name or self.kernel + arguments + (f" (overload {self.overload})" if self.overload else "")

    @property
    def is_stated(self) -> bool:
        """At least in part."""
        return bool(self.grid or self.block or self.args or self.globals)

    @property
    def threads(self) -> int:
        return math.prod(self.block or ())

    def choose_overload(self, parameter_names: Sequence[Collection[str]]) -> int | None:
        """The index of the one that is asked for, or else of the only one that has all the parameters in `args`."""
        if self.overload:
            return self.overload - 1 if self.overload <= len(parameter_names) else None
        fitting = [index for index, names in enumerate(parameter_names) if self.args.keys() <= set(names)]
        return 0 if len(parameter_names) == 1 else fitting[0] if len(fitting) == 1 else None


def _is_extent(value: Any) -> bool:
    sizes = value if isinstance(value, list) else [value]
    return 1 <= len(sizes) <= 3 and all(type(size) is int and 1 <= size < 1 << 31 for size in sizes)


def _is_value(value: Any) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_value, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int | float | str)


def _list_of(accepts: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(map(accepts, value))


def _table_of(accepts: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, dict) and all(map(accepts, value.values()))


TEXT = ("text in quotes", lambda value: isinstance(value, str) and value != "")
VALUES = ('a table such as { in = "8192:0..999", n = 200 }', _table_of(_is_value))
SHAPES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "file": TEXT,
    "kernel": TEXT,
    "name": TEXT,
    "overload": ("a whole number from 1 up", lambda value: type(value) is int and value >= 1),
    "grid": ("one to three sizes from 1 up", _is_extent),
    "block": (
        f"one to three sizes that make at most {MAX_BLOCK} threads",
        lambda value: _is_extent(value) and math.prod(_extent(value)) <= MAX_BLOCK,
    ),
    "shared-bytes": (
        f"a whole number from 0 to {MAX_SHARED_BYTES}",
        lambda value: type(value) is int and 0 <= value <= MAX_SHARED_BYTES,
    ),
    "clear-shared": ("true or false", lambda value: isinstance(value, bool)),
    "template-arguments": ("a list of types and values", _list_of(lambda value: isinstance(value, int | str))),
    "args": VALUES,
    "globals": VALUES,
    "compare": ('a table of "unordered" or "ignore"', _table_of(lambda value: value in ("unordered", "ignore"))),
    "tolerance": ("a number from 0 to below 1", lambda value: type(value) in (int, float) and 0 <= value < 1),
    "seed": ("a whole number", lambda value: type(value) is int),
    "backends": ('a list of "cpu" and "gpu"', _list_of(lambda value: value in ("cpu", "gpu"))),
}


def launch_fields(table: Mapping[str, Any], where: object) -> dict[str, Any]:
    """Check any of a launch's keys, and give them as the fields of a `Launch`."""
    require_known(table, SHAPES, "launch key", where)
    for key, value in table.items():
        description, accepts = SHAPES[key]
        if not accepts(value):
            raise ConfigError(f"{where}: a launch's `{key}` must be {description}, not {value!r}")
    fields = {key.replace("-", "_"): value for key, value in table.items()}
    for key in fields.keys() & {"grid", "block"}:
        fields[key] = _extent(fields[key])
    for key in fields.keys() & {"template_arguments", "backends"}:
        fields[key] = tuple(str(item).lower() if isinstance(item, bool) else str(item) for item in fields[key])
    return fields


def read_launch(table: Mapping[str, Any], config: Path) -> Launch:
    """One `[[launch]]` table of a config file."""
    fields = launch_fields(table, config)
    for key in ("file", "kernel"):
        if key not in fields:
            raise ConfigError(f"{config}: each [[launch]] needs a `{key}`")
    file = (config.parent / fields.pop("file")).resolve()
    if not (file.is_file() or host_of(file).is_file()):
        raise ConfigError(f"{config}: the launch of `{fields['kernel']}` names {file}, which is not a file")
    return Launch(file, folder=config.parent, **fields)


def as_config(launch: Launch) -> str:
    """The `[[launch]]` table that reads back as this launch."""
    plain = Launch(launch.file, "")
    lines = ["[[launch]]", f"file = {_toml(os.path.relpath(launch.file, launch.folder))}"]
    for key in list(SHAPES)[1:]:
        value = getattr(launch, key.replace("-", "_"))
        if value != getattr(plain, key.replace("-", "_")):
            lines.append(f"{key} = {_toml(value[0] if key in ('grid', 'block') and value[1:] == (1, 1) else value)}")
    return "\n".join(lines)


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        keys = (key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _toml(key) for key in value)
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in zip(keys, value.values(), strict=True)) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)


def _extent(value: int | list[int]) -> Extent:
    x, y, z = [*(value if isinstance(value, list) else [value]), 1, 1][:3]
    return x, y, z
