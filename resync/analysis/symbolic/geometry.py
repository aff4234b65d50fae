"""The shape of a block, as far as it is known."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress, count
from math import prod

WARP = 32
MAX_THREADS = 1024
FULL_MASK = 0xFFFFFFFF
_BIT_VALUES = bytes.maketrans(b"01", b"\0\1")

Extent = int | None


@dataclass(frozen=True)
class Geometry:
    """A block's extents, with None for one that is not known."""

    extents: tuple[Extent, Extent, Extent]
    assumed: bool = False  # no launch or kernel vouches even for the extents that are given

    @cached_property
    def is_trusted(self) -> bool:
        """Each thread's lane follows from its coordinates: at most the slowest axis is unknown."""
        varying = [extent for extent in self.extents if extent != 1]
        return not self.assumed and None not in varying[:-1]

    @cached_property
    def sample(self) -> tuple[int, int, int]:
        """The extents that indices are evaluated for: a whole warp wide if in doubt, and as large as can be."""
        x, y, z = self.extents
        if x is None:
            x = MAX_THREADS if (y, z) == (1, 1) else WARP
        if y is None:
            y = max(1, -(-MAX_THREADS // (x * (z or 2))))
        return x, y, z or max(1, -(-MAX_THREADS // (x * y)))

    @cached_property
    def threads(self) -> int:
        return prod(self.sample)

    @cached_property
    def everyone(self) -> int:
        return (1 << self.threads) - 1

    def coordinates(self, axis: int) -> list[int]:
        return cycle(prod(self.sample[:axis]), self.sample[axis], self.threads)

    def warps(self, threads: int) -> list[int]:
        """A set of threads as one mask for each warp."""
        return [threads >> first & FULL_MASK for first in range(0, self.threads, WARP)]


@lru_cache(maxsize=256)
def cycle(stride: int, extent: int, threads: int) -> list[int]:
    """Each thread's place along an axis. Runs share the list, so none may change it."""
    return [thread // stride % extent for thread in range(threads)]


def members(threads: int) -> list[int]:
    return list(compress(count(), f"{threads:b}"[::-1].encode().translate(_BIT_VALUES)))
