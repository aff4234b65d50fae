"""Finding and reading `resync.toml` and the `[tool.resync]` table of `pyproject.toml`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from resync.project.compiler import parse_arch
from resync.project.options import ConfigError, Options, require_known


class Config(NamedTuple):
    path: Path | None = None
    options: Options = Options()
    launches: tuple[dict[str, Any], ...] = ()


class Shape(NamedTuple):
    description: str
    accepts: Callable[[Any], bool]


def _list_of(item: type) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(isinstance(each, item) for each in value)


STRINGS = Shape("a list of strings", _list_of(str))
PATH = Shape("a path in quotes", lambda value: isinstance(value, str))
SHAPES = {
    "select": STRINGS,
    "ignore": STRINGS,
    "include": STRINGS,
    "exclude": STRINGS,
    "include-dirs": STRINGS,
    "defines": STRINGS,
    "undefines": STRINGS,
    "arch": Shape('a target such as "sm_80"', lambda value: parse_arch(str(value)) is not None),
    "compile-commands": PATH,
    "compiler-flags": STRINGS,
    "style": Shape('"plain" or "guarded"', lambda value: value in ("plain", "guarded")),
    "unsafe-fixes": Shape("true or false", lambda value: isinstance(value, bool)),
    "baseline": PATH,
    "jobs": Shape("a whole number from 1 up", lambda value: type(value) is int and value >= 1),
    "launch": Shape("tables written as [[launch]]", _list_of(dict)),
}


def config_in(folder: Path) -> Config | None:
    """The config that stands in this very folder, if there is one."""
    if (own := folder / "resync.toml").is_file():
        return read_config(own)
    # Another tool's pyproject.toml is not ours to parse, or to reject.
    if (shared := folder / "pyproject.toml").is_file() and b"resync" in shared.read_bytes():
        table = _table(shared)
        return None if table is None else _interpret(shared, table)
    return None


def read_config(path: Path) -> Config:
    table = _table(path)
    if table is None:
        raise ConfigError(f"{path} has no [tool.resync] table")
    return _interpret(path, table)


def _table(path: Path) -> Mapping[str, Any] | None:
    import tomllib

    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from error
    if path.name != "pyproject.toml":
        return document
    tools = document.get("tool")
    table = tools.get("resync") if isinstance(tools, dict) else None
    if not isinstance(table, dict | None):
        raise ConfigError(f"{path}: `tool.resync` must be a table")
    return table


def _interpret(path: Path, table: Mapping[str, Any]) -> Config:
    require_known(table, SHAPES, "setting", path)
    for key, value in table.items():
        if not SHAPES[key].accepts(value):
            raise ConfigError(f"{path}: `{key}` must be {SHAPES[key].description}, not {value!r}")
    values = {key.replace("-", "_"): value for key, value in table.items()}
    values["include_dirs"] = [path.parent / folder for folder in values.get("include_dirs", ())]
    for key in values.keys() & {"compile_commands", "baseline"}:
        values[key] = path.parent / values[key]
    launches = tuple(values.pop("launch", ()))
    return Config(path, Options(**values), launches)
