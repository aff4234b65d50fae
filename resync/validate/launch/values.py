"""The bytes that a launch's values stand for."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from functools import lru_cache
from itertools import count, cycle, islice
from pathlib import Path
from random import Random

from resync.validate.launch.layouts import Layout

MAX_BUFFER_BYTES = 1 << 31
RANDOM_PERIOD = 262_147  # a longer buffer repeats; a prime, so that no two blocks are likely to see the same data

FAST_ROWS = 1 << 13

TYPE_NAMES = "bool char uchar short ushort int uint unsigned long ulong size_t half float double"
LETTERS = dict(zip(TYPE_NAMES.split(), "?bBhHiIIqQQefd", strict=True))
BUFFER = re.compile(r"(\d+):(.+)", re.DOTALL)
TYPED = re.compile(r"([a-z_]+(?:,[a-z_]+)*) +(\S.*)", re.DOTALL)
NUMBER = r"[-+]?(?:0x[\da-fA-F]+|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)"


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


def fill(element: Layout, length: int, values: str, seed: str, folder: Path) -> bytes:
    size = length * element.size
    if not 0 < size <= MAX_BUFFER_BYTES:
        raise ValueError(f"a buffer holds from 1 element to {MAX_BUFFER_BYTES >> 30} GiB")
    if values.startswith("@"):
        data = (folder / values[1:]).read_bytes()
        if len(data) != size:
            raise ValueError(f"{values[1:]} has {len(data)} bytes, and {length} elements take {size}")
        return data
    if values == "0" or not element.letters:
        return bytes(size)
    by_field = values.split("/")
    if len(by_field) not in (1, len(element.leaves)):
        raise ValueError(f"it gives values for {len(by_field)} fields, and an element has {len(element.leaves)}")
    texts = tuple(text for (_, leaf), text in zip(element.leaves, cycle(by_field)) if leaf.letter != "P")
    period = length if re.search(r"[+,]", values) else min(length, RANDOM_PERIOD)
    return (_rows(element.format, element.letters, texts, period, seed) * -(-length // period))[:size]


@lru_cache(maxsize=128)
def _rows(format: str, letters: str, texts: tuple[str, ...], rows: int, seed: str) -> bytes:
    """A search asks for the same buffers again and again."""
    random = Random(seed)
    small = re.fullmatch(r"0\.\.(\d)", texts[0]) if len({*texts, *letters}) == 2 and "x" not in format else None
    if small and letters[0] in "bBhHiIqQ" and rows > FAST_ROWS:
        # Long buffers of digits are most of what a search fills, and whole bytes are drawn far faster.
        width, data = struct.calcsize(letters[0]), bytearray(struct.calcsize(format) * rows)
        digits = bytes(byte % (int(small[1]) + 1) for byte in range(256))
        data[::width] = random.randbytes(len(data) // width).translate(digits)
        return bytes(data)
    columns = [_column(text, letter, random) for letter, text in zip(letters, texts, strict=True)]
    return b"".join(islice(map(struct.Struct(format).pack, *columns), rows))


def _column(text: str, letter: str, random: Random) -> Iterator[int | float]:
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
