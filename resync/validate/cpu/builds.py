"""Builds both versions of one instance of a kernel.

Cutting goes by names, so an extract may hold code that no thread needs and that does not compile, such as an overload
for a library's type. That is left out, of both versions alike. A thread that comes to it after all stops the run.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from resync.validate.cpu.binary import Binary, Complaint, Rejected
from resync.validate.extract.cutting import Extract, Omission, body_start
from resync.validate.extract.edits import Comparison, Pair
from resync.validate.extract.listing import Item, Key
from resync.validate.launch.spec import Launch

MOST_ROUNDS = 5


class Builds:
    """`omitted` is added to, so that the next instance starts from what this one has learnt."""

    def __init__(self, comparison: Comparison, launch: Launch, omitted: dict[Key, Omission], folder: Path) -> None:
        self.comparison, self.launch, self.omitted, self.folder = comparison, launch, omitted, folder
        self._built: dict[bool, Binary | Rejected] = {}

    @cached_property
    def pair(self) -> Pair:
        """To be asked for once the builds have been tried."""
        return self.comparison.pair(self.launch, self.omitted)

    @property
    def alone(self) -> Binary:
        """The rewrite, where there is no original to hold it to."""
        return self._binary(False, lambda item: True)

    @property
    def original(self) -> Binary:
        return self._binary(True, lambda item: True)

    @cached_property
    def rewrite(self) -> Binary:
        """What was changed has to compile here. So has what did in the original, unless the kernel never calls it:
        an overload may still hold a legacy call that another fix is to replace."""
        try:
            proven = {item.key for item in self.original.extract.ranges}
        except Rejected:
            proven = set()
        known = set(self.omitted)
        binary = self._binary(False, lambda item: item.key not in self.comparison.changes)
        stubs = {item.key: tokens for item, tokens in binary.extract.ranges.items()}
        for key in sorted((self.omitted.keys() - known) & proven):
            if key not in stubs or binary.has_code_for(stubs[key]):
                self._built[False] = error = Rejected(self.omitted.pop(key).reason, [])
                raise error
        return binary

    def require(self, with_original: bool) -> list[Binary]:
        """Raises `Rejected` unless they build."""
        return [self.original, self.rewrite] if with_original else [self.rewrite]

    @property
    def is_hopeless(self) -> bool:
        """The original has an error that no other template arguments would mend."""
        built = self._built.get(True)
        if not isinstance(built, Rejected):
            return False
        return any(not each.is_of_instance and self.pair.original.is_own(each.token) for each in built.complaints)

    @property
    def links_a_change(self) -> bool:
        """Overloads share a name, so a kernel may name a changed function and never call it."""
        changes = self.pair.changes
        return any(_links(self.original, each.old) for each in changes) or any(
            _links(self.rewrite, each.new) for each in changes
        )

    @property
    def never_called_a_change(self) -> bool:
        """As far as the original can tell, for a rewrite that does not build."""
        original = self._built.get(True)
        return isinstance(original, Binary) and all(
            each.old and not _links(original, each.old) for each in self.pair.changes
        )

    def _binary(self, is_original: bool, may_omit: Callable[[Item], bool]) -> Binary:
        if is_original not in self._built:
            for _ in range(MOST_ROUNDS):
                extract = self.comparison.extract(self.launch, self.omitted, is_original)
                try:
                    self._built[is_original] = Binary(
                        extract, self.folder / ("original" if is_original else "rewrite"), is_original
                    )
                    break
                except Rejected as error:
                    self._built[is_original] = error
                    if (
                        not (fresh := _omissions(extract, error.complaints, may_omit))
                        or fresh.items() <= self.omitted.items()
                    ):
                        break
                    self.omitted |= fresh
        if isinstance(built := self._built[is_original], Rejected):
            raise built
        return built


def _links(binary: Binary, item: Item | None) -> bool:
    tokens = binary.extract.ranges.get(item) if item else None
    return bool(item and tokens and (not item.is_function or binary.has_code_for(tokens)))


def _omissions(extract: Extract, complaints: list[Complaint], may_omit: Callable[[Item], bool]) -> dict[Key, Omission]:
    heads: dict[Key, Omission] = {}
    bodies: dict[Key, Omission] = {}
    needed = [*extract.root.classes, extract.root] if extract.root else []
    for token, message, is_of_instance in complaints:
        item = extract.item_at(token)
        is_own_fault = not is_of_instance or "was not declared" in message
        if item and item not in needed and may_omit(item) and is_own_fault and extract.is_own(token):
            own = extract.ranges[item]
            is_in_body = item.has_body and token >= own.start + body_start(extract.tokens.words[own.start : own.stop])
            reason = f"{extract.tokens.places[token]}: {message}"
            (bodies if is_in_body else heads).setdefault(item.key, Omission("body" if is_in_body else "all", reason))
    return bodies | heads
