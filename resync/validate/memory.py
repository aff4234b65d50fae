"""A launch made concrete: its shape, and every byte that the kernel is given."""

from __future__ import annotations

import json
import math
import os
import struct
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from typing import Literal

from resync.project.options import ConfigError, require_known
from resync.validate.extract import Extract
from resync.validate.launch import Extent, Launch, Value
from resync.validate.outcomes import NotRun
from resync.validate.values import BUFFER, Signature, Type, fill, number, read_signature, split_types

UNTYPED = Type(1, 1, ("B",))  # what a `void*` points to
GUESSED_VALUES = "0..9"
GUESSED_LENGTHS = (1 << 16, 1 << 24)


@dataclass(frozen=True)
class Region:
    name: str
    kind: Literal["buffer", "parameter", "global"]
    size: int
    format: str  # of one element, for the struct module
    pointers: tuple[tuple[int, int], ...] = ()  # (offset, index of an earlier region)
    compare: str = "cells"


@dataclass(frozen=True)
class Setup:
    """The regions' bytes lie one after another in the file `input`, and in every output."""

    grid: Extent
    block: Extent
    shared_bytes: int
    tolerance: float
    regions: tuple[Region, ...]
    notes: tuple[str, ...]

    @staticmethod
    def load(folder: Path) -> Setup:
        fields = json.loads((folder / "setup.json").read_bytes())
        return Setup(**{**fields, "regions": tuple(Region(**region) for region in fields["regions"])})


def require_complete(launch: Launch, extract: Extract) -> None:
    """Say what the launch lacks, as far as that shows without compiling."""
    names = [name for _, name in extract.parameters]
    require_known(launch.args, names, "parameter", f"the launch of `{launch.kernel}`")
    lacking = [key for key, value in (("grid", launch.grid), ("block", launch.block)) if value is None]
    if launch.shared_bytes is None and _has_dynamic_shared(extract):
        lacking.append("shared-bytes")
    needed = [text for text, _ in extract.template_parameters if "=" not in text and ". . ." not in text]
    if len(launch.template_arguments or ()) < len(needed):
        lacking.append("template-arguments")
    if lacking:
        raise NotRun(f"no launch gives its {', '.join(lacking)}", suggested_config(launch, extract))


def prepare(launch: Launch, extract: Extract, binary: Path, folder: Path) -> Setup:
    """Write `setup.json` and `input` into the folder."""
    assert launch.grid and launch.block
    builder = _Builder(launch, math.prod(launch.grid) * math.prod(launch.block))
    builder.add_all(extract, read_signature(binary))
    comparable = [region.name for region in builder.regions if region.kind != "parameter"]
    require_known(launch.compare, comparable, "buffer", f"the launch of `{launch.kernel}`")
    guessed = f'took "{builder.guessed_length}:{GUESSED_VALUES}" for {", ".join(builder.guessed)}'
    notes = (guessed,) if builder.guessed else ()
    setup = Setup(launch.grid, launch.block, launch.shared_bytes or 0, launch.tolerance, tuple(builder.regions), notes)
    (folder / "setup.json").write_text(json.dumps(asdict(setup)))
    with open(folder / "input", "wb") as file:
        file.writelines(builder.contents)
    return setup


def suggested_config(launch: Launch, extract: Extract) -> str:
    def sizes(extent: Extent | None, default: int) -> str:
        return str(default if extent is None else extent[0] if extent[1:] == (1, 1) else list(extent))

    def example(text: str, name: str) -> Value:
        scalar = 1000 if {"int", "unsigned", "long", "size_t"} & set(text.split()) else 1
        return launch.args.get(name, "4096:0..9" if "*" in text or "[" in text else scalar)

    lines = ["[[launch]]", f"file = {json.dumps(os.path.relpath(launch.file, launch.folder), ensure_ascii=False)}"]
    lines.append(f'kernel = "{launch.kernel}"')
    if launch.overload:
        lines.append(f"overload = {launch.overload}")
    if extract.template_parameters:
        given = launch.template_arguments or ()
        names = [*given, *(name for text, name in extract.template_parameters[len(given) :] if "=" not in text)]
        lines.append(f"template-arguments = {json.dumps(names)}")
    lines += [f"grid = {sizes(launch.grid, 4)}", f"block = {sizes(launch.block, 256)}"]
    if _has_dynamic_shared(extract):
        lines.append(f"shared-bytes = {launch.shared_bytes or 4096}")
    values = ", ".join(f"{name} = {json.dumps(example(text, name))}" for text, name in extract.parameters)
    return "\n".join([*lines, f"args = {{ {values} }}"])


def _has_dynamic_shared(extract: Extract) -> bool:
    words = extract.words
    return any(word == "__shared__" and "extern" in words[max(i - 2, 0) : i + 2] for i, word in enumerate(words))


class _Builder:
    def __init__(self, launch: Launch, threads: int) -> None:
        self.launch = launch
        self.regions: list[Region] = []
        self.contents: list[bytes] = []
        self.guessed: list[str] = []
        largest = max([threads, *(value for value in launch.args.values() if isinstance(value, int))])
        self.guessed_length = min(max(4 * largest, GUESSED_LENGTHS[0]), GUESSED_LENGTHS[1])

    def add_all(self, extract: Extract, signature: Signature) -> None:
        launch, names = self.launch, [name for _, name in extract.parameters]
        if len(names) != len(signature.parameters):
            raise NotRun("its parameters could not be matched with their names")
        parameters = dict(zip(names, signature.parameters, strict=True))
        values = {name: launch.args.get(name, self._default(name, type)) for name, type in parameters.items()}
        if lacking := [name for name, value in values.items() if value is None]:
            raise NotRun(f"no launch gives a value for {', '.join(lacking)}", suggested_config(launch, extract))
        try:
            for name, value in values.items():
                assert value is not None
                self._add_value(name, "parameter", parameters[name], value)
            for (name, value), type, size in zip(launch.globals.items(), *signature[1:], strict=True):
                if size:
                    self._add_buffer(name, "global", type.fields[0], str(value), size)
                else:
                    self._add_value(name, "global", type, value)
        except (ValueError, OverflowError, OSError, struct.error) as error:
            raise ConfigError(f"the launch of `{launch.kernel}`: `{name} = {json.dumps(value)}`: {error}") from error

    def _default(self, name: str, type: Type) -> Value | None:
        if type.letters == "P" and name not in self.launch.args and isinstance(element := type.fields[0], Type):
            self.guessed.append(name)
            return f"{self.guessed_length}:{GUESSED_VALUES if element.is_known else 0}"
        return [] if type.letters == "x" else None

    def _add_value(self, name: str, kind: Literal["parameter", "global"], type: Type, value: Value) -> None:
        given = [split_types(str(item)) for item in _flattened(value)]
        fields = [field for field in type.fields if field != "x"]
        if not type.is_known:
            fields = [UNTYPED if _is_pointer(text) else letters for letters, text in given]
            if not all(fields):
                raise ValueError('its fields are hidden, so list them with their types, as in ["int 640", "float 1"]')
        if len(given) != len(fields):
            raise ValueError(f"it has {len(fields)} fields, and {len(given)} values are given")
        data, pointers, letters = bytearray(type.size), [], ""
        for place, (field, item) in enumerate(zip(fields, map(str, _flattened(value)), strict=True)):
            letters += field if isinstance(field, str) else "P"
            offset = struct.calcsize(letters) - struct.calcsize(letters[-1])
            if struct.calcsize(letters) > type.size:
                raise ValueError(f"those fields take more than the type's {type.size} bytes")
            if isinstance(field, str):
                struct.pack_into(field, data, offset, number(given[place][1], field))
            elif item != "null":
                self._add_buffer(f"{name}.{place}" if len(fields) > 1 else name, "buffer", field, item)
                pointers.append((offset, len(self.regions) - 1))
        # An address differs from run to run.
        compare = "ignore" if pointers else self.launch.compare.get(name, "cells")
        self.regions.append(Region(name, kind, type.size, type.format, tuple(pointers), compare))
        self.contents.append(bytes(data))

    def _add_buffer(
        self, name: str, kind: Literal["buffer", "global"], element: str | Type, value: str, capacity: int = 0
    ) -> None:
        assert isinstance(element, Type)
        letters, rest = split_types(value)
        if not (parts := BUFFER.fullmatch(rest)):
            raise ValueError('a buffer needs a length and values, as in "8192:0..999"')
        if letters:
            size = struct.calcsize(letters) if element == UNTYPED else element.size
            element = Type(size, 1, ()).spelled_as(letters)
        data = fill(element, int(parts[1]), parts[2], Random(f"{self.launch.seed} {name}"), self.launch.folder)
        if len(data) > capacity > 0:
            raise ValueError(f"the array has only {capacity // element.size} elements")
        self.regions.append(Region(name, kind, len(data), element.format, (), self.launch.compare.get(name, "cells")))
        self.contents.append(data)


def _flattened(value: Value) -> list[Value]:
    return [leaf for item in value for leaf in _flattened(item)] if isinstance(value, list) else [value]


def _is_pointer(text: str) -> bool:
    return text == "null" or bool(BUFFER.fullmatch(text))
