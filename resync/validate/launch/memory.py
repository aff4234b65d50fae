"""A launch made concrete: its shape, and every byte that the kernel is given."""

from __future__ import annotations

import json
import struct
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from resync.project.options import ConfigError, require_known
from resync.validate.launch.layouts import VOID, Layout, spelled
from resync.validate.launch.spec import TOLERANCE, Extent, Launch, Value
from resync.validate.launch.values import BUFFER, fill, number, split_types
from resync.validate.outcomes import BadLaunch

Kind = Literal["buffer", "parameter", "global"]


class Interface(NamedTuple):
    """What a launch can give values to."""

    parameters: Mapping[str, Layout]
    variables: Mapping[str, Layout]


@dataclass(frozen=True)
class Region:
    name: str
    kind: Kind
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
    clears_shared: bool = False

    @staticmethod
    def load(folder: Path) -> Setup:
        fields = json.loads((folder / "setup.json").read_bytes())
        return Setup(**{**fields, "regions": tuple(Region(**region) for region in fields["regions"])})

    def save(self, folder: Path) -> None:
        (folder / "setup.json").write_text(json.dumps(asdict(self)))


def require_names(launch: Launch, interface: Interface) -> None:
    try:
        require_known(launch.args, interface.parameters, "parameter", f"the launch of `{launch.kernel}`")
    except ConfigError as error:
        raise BadLaunch(str(error)) from error


def prepare(launch: Launch, interface: Interface, folder: Path) -> Setup:
    """Write `input` into the folder. The launch has its shape, and a value for each parameter."""
    assert launch.grid and launch.block
    builder, where = _Builder(launch), f"the launch of `{launch.kernel}`"
    given: list[tuple[str, Kind, Layout, Value]]
    given = [(name, "parameter", layout, launch.args[name]) for name, layout in interface.parameters.items()]
    given += [(name, "global", interface.variables[name], value) for name, value in launch.globals.items()]
    try:
        for name, kind, layout, value in given:
            builder.add(name, kind, layout, value)
        require_known(
            launch.compare, [each.name for each in builder.regions if each.kind != "parameter"], "buffer", where
        )
    except ConfigError as error:
        raise BadLaunch(str(error) if str(error).startswith(where) else f"{where}: {error}") from error
    except (ValueError, OverflowError, OSError, struct.error) as error:
        raise BadLaunch(f"{where}: `{name} = {json.dumps(value)}`: {error}") from error
    with open(folder / "input", "wb") as file:
        file.writelines(builder.contents)
    return Setup(
        launch.grid,
        launch.block,
        launch.shared_bytes or 0,
        TOLERANCE if launch.tolerance is None else launch.tolerance,
        tuple(builder.regions),
        launch.clear_shared,
    )


@dataclass
class _Image:
    """A region in the making."""

    data: bytearray
    pointers: list[tuple[int, int]] = field(default_factory=list)


class _Builder:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.regions: list[Region] = []
        self.contents: list[bytes] = []

    def add(self, name: str, kind: Kind, layout: Layout, value: Value) -> None:
        if kind == "global" and layout.is_array and layout.element and isinstance(value, str):
            self._add_buffer(name, kind, layout.element, value, layout.size)
            return
        image = _Image(bytearray(layout.size))
        self._write(image, 0, name, layout, value)
        element = layout.element if layout.is_array and layout.element else layout
        self._add_region(name, kind, element, bytes(image.data), tuple(image.pointers))

    def _add_region(
        self, name: str, kind: Kind, element: Layout, data: bytes, pointers: tuple[tuple[int, int], ...] = ()
    ) -> None:
        compare = self.launch.compare.get(name, "cells" if element.letters else "ignore")
        self.regions.append(Region(name, kind, len(data), element.format, pointers, compare))
        self.contents.append(data)

    def _write(self, image: _Image, offset: int, name: str, layout: Layout, value: Value) -> None:
        if layout.letter == "P":
            self._write_pointer(image, offset, name, layout.element or VOID, value)
        elif isinstance(value, dict):
            fields = {each.name: each for each in layout.fields}
            require_known(value, fields, "field", f"`{name}`")
            for key, item in value.items():
                self._write(image, offset + fields[key].offset, f"{name}.{key}", fields[key].layout, item)
        elif isinstance(value, list) and layout.is_array and layout.element and layout.has_pointers:
            if len(value) > layout.count:
                raise ValueError(f"the array has only {layout.count} elements")
            for index, item in enumerate(value):
                self._write(image, offset + index * layout.element.size, f"{name}.{index}", layout.element, item)
        elif isinstance(value, str) and layout.is_array and layout.element:
            data = fill(layout.element, layout.count, value, f"{self.launch.seed} {name}", self.launch.folder)
            image.data[offset : offset + layout.size] = data
        elif layout.letter and not isinstance(value, list):
            struct.pack_into(f"<{layout.letter}", image.data, offset, number(split_types(str(value))[1], layout.letter))
        else:
            self._write_in_order(image, offset, name, layout, _flattened(value))

    def _write_in_order(self, image: _Image, offset: int, name: str, layout: Layout, items: list[Value]) -> None:
        letters = ["P" if _is_pointer(text) else own for own, text in (split_types(str(item)) for item in items)]
        is_spelled = len(items) != len(layout.leaves) and items and all(letters)
        leaves = spelled("".join(letters), layout.size).leaves[: len(items)] if is_spelled else layout.leaves
        if len(items) != len(leaves):
            raise ValueError(f"it has {len(leaves)} fields, and {len(items)} values are given")
        for place, ((at, leaf), item) in enumerate(zip(leaves, items, strict=True)):
            self._write(image, offset + at, f"{name}.{place}" if len(leaves) > 1 else name, leaf, item)

    def _write_pointer(self, image: _Image, offset: int, name: str, element: Layout, value: Value) -> None:
        if isinstance(value, dict):
            self.add(name, "buffer", element, value)
        elif isinstance(value, list) and element.has_pointers and value:
            self.add(name, "buffer", Layout(element.size * len(value), element=element), value)
        elif (text := ",".join(map(str, _flattened(value)))) != "null":
            self._add_buffer(name, "buffer", element, text)
        else:
            return
        image.pointers.append((offset, len(self.regions) - 1))

    def _add_buffer(self, name: str, kind: Kind, element: Layout, value: str, capacity: int = 0) -> None:
        letters, rest = split_types(value)
        if not (parts := BUFFER.fullmatch(rest)):
            raise ValueError('a buffer needs a length and values, as in "8192:0..999"')
        if letters:
            element = spelled(letters, 0 if element is VOID else element.size)
        data = fill(element, int(parts[1]), parts[2], f"{self.launch.seed} {name}", self.launch.folder)
        if len(data) > capacity > 0:
            raise ValueError(f"the array has only {capacity // element.size} elements")
        self._add_region(name, kind, element, data)


def _flattened(value: Value) -> list[Value]:
    return [leaf for item in value for leaf in _flattened(item)] if isinstance(value, list) else [value]


def _is_pointer(text: str) -> bool:
    return text == "null" or bool(BUFFER.fullmatch(text))
