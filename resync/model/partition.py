"""Union-find."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Partition(Generic[T]):
    def __init__(self) -> None:
        self._leaders: dict[T, T] = {}

    def __iter__(self) -> Iterator[T]:
        """All that was ever joined."""
        return iter({*self._leaders, *self._leaders.values()})

    def find(self, member: T) -> T:
        while (leader := self._leaders.get(member, member)) != member:
            self._leaders[member] = member = self._leaders.get(leader, leader)
        return member

    def join(self, first: T, others: Iterable[T]) -> None:
        for other in others:
            self._leaders[self.find(other)] = self.find(first)
