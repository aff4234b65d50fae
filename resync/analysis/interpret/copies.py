"""Asynchronous copies, whose stores may come at any time between their issue and the wait for them."""

from __future__ import annotations

from dataclasses import replace

from resync.analysis.events import Access, Frame, Gap
from resync.analysis.interpret.flow import Flow
from resync.model.nodes import Node


class Copies:
    """Each copy is recorded as a store at either end of that time, and behind each barrier within it."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._groups: list[list[Access]] = [[]]  # in flight; the last is not yet committed
        self._seen = 0  # how many events there were at the last step

    def issue(self, store: Access) -> None:
        self._drop_if_unfollowed()
        self._groups[-1].append(self._flow.emit(store))

    @property
    def are_in_flight(self) -> bool:
        return any(self._groups)

    def commit(self) -> None:
        self._drop_if_unfollowed()
        self._groups.append([])

    def wait(self, node: Node, frame: Frame, spared: int | None) -> None:
        """For all but so many of the latest groups."""
        self._drop_if_unfollowed()
        if spared is None:
            self._groups = [[]]
            return
        count = max(0, len(self._groups) - 1 - spared) if spared else len(self._groups)
        for store in (store for group in self._groups[:count] for store in group):
            landing = self._flow.emit(replace(store, node=node, frame=frame, rounds=self._flow.rounds))
            landing.guards = tuple(dict.fromkeys((*store.guards, *landing.guards)))
        self._groups = self._groups[count:] or [[]]

    def outlast_barrier(self) -> None:
        """A barrier does not wait for them, so each may as well land behind it."""
        self._drop_if_unfollowed()
        for store in (store for group in self._groups for store in group):
            self._flow.emit(late := replace(store, rounds=self._flow.rounds))
            late.guards = tuple(dict.fromkeys((*store.guards, *late.guards)))

    def _drop_if_unfollowed(self) -> None:
        """Code that was not seen may have waited for them."""
        events = self._flow.events
        if any(self._groups) and (len(events) < self._seen or any(isinstance(e, Gap) for e in events[self._seen :])):
            self._groups = [[]]
        self._seen = len(events)
