"""Union-find."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Generic, TypeVar

T = TypeVar("T")


class Partition(Generic[T]):
    def __init__(self) -> None:
        self._leaders: dict[T, T] = {}

    def find(self, member: T) -> T:
        while (leader := self._leaders.get(member, member)) != member:
            self._leaders[member] = member = self._leaders.get(leader, leader)
        return member

    def join(self, first: T, others: Iterable[T]) -> None:
        for other in others:
            self._leaders[self.find(other)] = self.find(first)
