"""The types that a kernel takes, and the bytes that a launch's values give them."""

from __future__ import annotations

import json
import re
import struct
from collections.abc import Iterator
from itertools import count, cycle, islice, repeat
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

MAX_BUFFER_BYTES = 1 << 31
RANDOM_PERIOD = 262_147  # a longer buffer repeats; a prime, so that no two blocks are likely to see the same data

TYPE_NAMES = "bool char uchar short ushort int uint unsigned long ulong size_t half float double"
LETTERS = dict(zip(TYPE_NAMES.split(), "?bBhHiIIqQQefd", strict=True))
BUFFER = re.compile(r"(\d+):(.+)", re.DOTALL)
TYPED = re.compile(r"([a-z_]+(?:,[a-z_]+)*) +(\S.*)", re.DOTALL)
NUMBER = r"[-+]?(?:0x[\da-fA-F]+|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)"


class Type(NamedTuple):
    size: int
    alignment: int
    fields: tuple[str | Type, ...]  # a letter of the struct module, or the type that a pointer points to

    @property
    def letters(self) -> str:
        return "".join(field if isinstance(field, str) else "P" for field in self.fields)

    @property
    def is_known(self) -> bool:
        """Whether its fields account for its size."""
        return -struct.calcsize(self.letters) // self.alignment * -self.alignment == self.size

    @property
    def format(self) -> str:
        return f"{self.letters}{self.size - struct.calcsize(self.letters)}x" if self.is_known else f"{self.size}B"

    def spelled_as(self, letters: str) -> Type:
        """With the fields that a user gave, repeated if they fill it evenly."""
        size = struct.calcsize(letters)
        if size > self.size:
            raise ValueError(f"those fields take {size} bytes, and the type has {self.size}")
        return Type(self.size, self.size, tuple(letters * (1 if self.size % size else self.size // size)))


class Signature(NamedTuple):
    parameters: tuple[Type, ...]
    variables: tuple[Type, ...]  # an array is given as a pointer
    array_bytes: tuple[int, ...]  # of each variable, or 0


def read_signature(binary: Path) -> Signature:
    """What runtime/signature.h left there."""

    def read_type(described: list[Any]) -> Type:
        size, alignment, fields = described
        return Type(size, alignment, tuple(field if isinstance(field, str) else read_type(field) for field in fields))

    found = re.search(rb"resync signature (\[\[[^\0]*)", binary.read_bytes())
    assert found, f"{binary} has no signature"
    parameters, variables, sizes = json.loads(found[1])
    return Signature(tuple(map(read_type, parameters)), tuple(map(read_type, variables)), tuple(sizes))


def split_types(value: str) -> tuple[str, str]:
    """The letters of the types that a value starts with, if any, and the rest."""
    if not (typed := TYPED.fullmatch(value)):
        return "", value
    if unknown := [name for name in typed[1].split(",") if name not in LETTERS]:
        raise ValueError(f"unknown type `{unknown[0]}`; choose from {', '.join(LETTERS)}")
    return "".join(LETTERS[name] for name in typed[1].split(",")), typed[2]


def number(text: str, letter: str) -> int | float:
    text = {"true": "1", "false": "0"}.get(text.strip().lower(), text.strip())
    if re.fullmatch(r"[-+]?(\d+|0x[\da-fA-F]+)", text):
        return int(text, 16 if "x" in text else 10)
    if letter in "efd" and re.fullmatch(f"{NUMBER}|[-+]?inf|nan", text):
        return float(text)
    raise ValueError(f"`{text}` is not a {'number' if letter in 'efd' else 'whole number'}")


def fill(element: Type, length: int, values: str, random: Random, folder: Path) -> bytes:
    size = length * element.size
    if not 0 < size <= MAX_BUFFER_BYTES:
        raise ValueError(f"a buffer holds from 1 element to {MAX_BUFFER_BYTES >> 30} GiB")
    if values.startswith("@"):
        data = (folder / values[1:]).read_bytes()
        if len(data) != size:
            raise ValueError(f"{values[1:]} has {len(data)} bytes, and {length} elements take {size}")
        return data
    if values == "0":
        return bytes(size)
    if not element.is_known:
        raise ValueError(f'its fields are hidden, so spell out their types, as in "float,int {length}:{values}"')
    letters, by_field = element.letters, values.split("/")
    if len(by_field) not in (1, len(letters)):
        raise ValueError(f"it gives values for {len(by_field)} fields, and an element has {len(letters)}")
    columns = [_column(text, letter, random) for letter, text in zip(letters, cycle(by_field)) if letter != "x"]
    period = length if re.search(r"[+,]", values) else min(length, RANDOM_PERIOD)
    pack = struct.Struct(element.format).pack
    data = b"".join([pack(*row) for row in islice(zip(*columns, strict=False), period)])
    return (data * -(-length // period))[:size] or bytes(size)


def _column(text: str, letter: str, random: Random) -> Iterator[int | float]:
    if letter == "P":
        return repeat(0)
    if bounds := re.fullmatch(rf"({NUMBER})\.\.({NUMBER})", text):
        low, high = number(bounds[1], letter), number(bounds[2], letter)
        if low > high:
            raise ValueError(f"the range {text} is empty")
        draws = iter(random.random, None)
        if letter in "efd":
            return (low + draw * (high - low) for draw in draws)
        return (low + int(draw * (high - low + 1)) for draw in draws)
    if steps := re.fullmatch(rf"({NUMBER})\+({NUMBER})", text):
        return count(number(steps[1], letter), number(steps[2], letter))
    return cycle([number(item, letter) for item in text.split(",")])
