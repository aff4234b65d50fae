"""What is to be proved: each kernel that runs changed code, and each changed helper that none of them ran."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from pathlib import Path

from resync.engine import Kernel, LaunchSite
from resync.validate.extract.edits import Comparison
from resync.validate.extract.listing import Item
from resync.validate.extract.program import names_match
from resync.validate.launch.choices import Hints
from resync.validate.launch.spec import Launch
from resync.validate.outcomes import NotRun, Place
from resync.validate.scope import Scope


@dataclass(frozen=True)
class Subject:
    launch: Launch  # as much of it as the user has stated
    comparison: Comparison | NotRun
    hints: Hints = Hints()  # noqa: RUF009
    from_source: Launch | None = None  # with the constants of its fullest `<<<...>>>` added
    is_asked_for: bool = False  # by name, so it runs even if it has not changed

    @property
    def real_blocks(self) -> list[int]:
        """How many threads the user or the source launches it with."""
        return [self.launch.threads] if self.launch.block else list(map(prod, self.hints.blocks))

    @cached_property
    def root(self) -> Item | None:
        """None if the launch names nothing, which its run will say."""
        with suppress(NotRun):
            return self.comparison.original.root_of(self.launch) if isinstance(self.comparison, Comparison) else None
        return None

    @cached_property
    def changes(self) -> frozenset[Place]:
        """The changed declarations that it names."""
        if not self.root or isinstance(self.comparison, NotRun):
            return frozenset()
        return frozenset(change.place for change in self.comparison.changes_for(self.root))


class Subjects:
    def __init__(self, scope: Scope, comparisons: Mapping[Path, Comparison | NotRun]) -> None:
        self.scope, self.comparisons = scope, comparisons
        self._readable = {file: each for file, each in comparisons.items() if isinstance(each, Comparison)}
        self._kernels: dict[str, list[Kernel]] = {}
        self._taken: set[tuple[Place, str]] = set()

    def kernels(self) -> list[Subject]:
        """The launches in the config, and one for each changed kernel that has none there."""
        if wanted := self.scope.stated.get("kernel"):
            return self._named(wanted)
        found = [each for each in map(self._subject, self.scope.configured) if each.changes or not each.root]
        for file, comparison, kernel in self._defined():
            if comparison.changes and _identity(kernel) not in self._taken and comparison.changes_for(kernel):
                found.append(self._subject(self._bare_launch(file, comparison, kernel)))
        return found

    def _named(self, name: str) -> list[Subject]:
        configured = (
            each for each in self.scope.configured if names_match(each.kernel, name) or names_match(name, each.kernel)
        )
        found = list(map(self._subject, configured))
        for file, comparison, kernel in self._defined():
            if names_match(kernel.qualified_name, name) and _identity(kernel) not in self._taken:
                found.append(self._subject(self._bare_launch(file, comparison, kernel)))
        # It may be a helper, or else a name that the user should hear is wrong.
        homes = [file for file, each in self._readable.items() if each.original.overloads(name, False)] or list(
            self.comparisons
        )
        return found or [self._subject(Launch(file, name, folder=self.scope.folder_of(file))) for file in homes[:1]]

    def helpers(self, covered: Collection[Place]) -> list[Subject]:
        """`covered` has the places of the functions that need no run of their own."""
        found = []
        for file, comparison in self._readable.items():
            for change in comparison.changes.values():
                helper = change.old
                is_open = helper and change.new and change.new_sites and change.place not in covered
                if helper and is_open and not helper.is_kernel and _identity(helper) not in self._taken:
                    self._taken.add(_identity(helper))
                    one_block = Hints(grid=(1, 1, 1))  # a second would write the same cells, and look like a race
                    found.append(Subject(self._bare_launch(file, comparison, helper), comparison, one_block))
        return found

    def _defined(self) -> Iterator[tuple[Path, Comparison, Item]]:
        """A file that names a kernel again may launch it, and so has its template arguments."""
        every = [(file, each, kernel) for file, each in self._readable.items() for kernel in each.original.kernels]
        counts = {
            kernel: each.original.listing.code.count(kernel.name)
            for _, each, kernel in every
            if kernel.template_parameters
        }
        return iter(sorted(every, key=lambda entry: counts.get(entry[2], 2) < 2))

    def _bare_launch(self, file: Path, comparison: Comparison, function: Item) -> Launch:
        rivals = comparison.original.overloads(function.qualified_name, function.is_kernel)
        overload = rivals.index(function) + 1 if len(rivals) > 1 else None
        return Launch(file, function.qualified_name, overload=overload, folder=self.scope.folder_of(file))

    def _subject(self, launch: Launch) -> Subject:
        """The command line outranks the config, which outranks the source."""
        stated = {key: value for key, value in self.scope.stated.items() if key != "kernel"}
        for key in ("args", "globals"):
            stated[key] = {**getattr(launch, key), **stated.get(key, {})}
        launch, comparison = replace(launch, **stated), self.comparisons[launch.file]
        subject = Subject(launch, comparison, is_asked_for="kernel" in self.scope.stated)
        if root := subject.root:
            self._taken.add(_identity(root))
        if not root or not (kernel := self._analysed(root)) or not kernel.launches:
            return subject
        return replace(subject, hints=_hints(kernel), from_source=_with_source(launch, kernel))

    def _analysed(self, root: Item) -> Kernel | None:
        session, (file, line) = self.scope.session, root.place
        if file not in self._kernels:
            self._kernels[file] = session.kernels(Path(file))
        named = [each for each in self._kernels[file] if each.name.rpartition("::")[2] == root.name]
        return min(
            named, key=lambda each: abs(session.source(each.span.path).line(each.span.start) - line), default=None
        )


def _identity(function: Item) -> tuple[Place, str]:
    return function.place, function.name


def _constants(kernel: Kernel, site: LaunchSite) -> dict[str, int]:
    pairs = zip(kernel.parameters, site.arguments, strict=False)
    return {name: value for (type, name), value in pairs if name and value is not None and "*" not in type}


def _fullest(sites: Iterable[LaunchSite]) -> LaunchSite:
    return max(
        sites,
        key=lambda site: sum(
            value is not None for value in (site.grid, site.block, site.shared_bytes, *site.arguments)
        ),
    )


def _hints(kernel: Kernel) -> Hints:
    site = _fullest(kernel.launches)
    constants = _constants(kernel, site)
    return Hints(
        blocks=list(dict.fromkeys(each.block for each in (site, *kernel.launches) if each.block)),
        knows_every_block=all(each.block for each in kernel.launches),
        grid=site.grid,
        shared_bytes=site.shared_bytes,
        constants=constants,
        agreed=frozenset(
            name
            for name in constants
            if all(_constants(kernel, each).get(name) == constants[name] for each in kernel.launches)
        ),
    )


def _with_source(launch: Launch, kernel: Kernel) -> Launch:
    site = _fullest(kernel.launches)
    return replace(
        launch,
        grid=launch.grid or site.grid,
        block=launch.block or site.block,
        shared_bytes=site.shared_bytes if launch.shared_bytes is None else launch.shared_bytes,
        args={**_constants(kernel, site), **launch.args},
    )
