"""What is to be validated: a set of changed files, and the launches that run the changed code."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from resync.engine import Kernel, LaunchSite, Session, Transaction
from resync.project import Workspace
from resync.source import Edit
from resync.validate.extract import names_match
from resync.validate.launch import Launch, read_launch
from resync.validate.preprocess import Version


@dataclass(frozen=True)
class Scope:
    workspace: Workspace
    session: Session
    files: Sequence[Path]
    edits: Sequence[Edit]
    rewritten: Mapping[Path, bytes]
    stated: Mapping[str, Any] = field(default_factory=dict)  # fields of a launch, from the command line

    def original(self, file: Path) -> Version:
        # The analysed text may have come from standard input.
        return self._version(file, {path: self.session.source(path).data for path in self.rewritten})

    def rewrite(self, file: Path) -> Version:
        return self._version(file, self.rewritten)

    @cached_property
    def configured(self) -> list[Launch]:
        settings = {each.config: each for each in map(self.workspace.settings, self.files)}
        return [read_launch(table, path) for path, each in settings.items() if path for table in each.launches]

    @cached_property
    def kernels(self) -> list[Kernel]:
        """The kernels in view that may use an edited function or macro."""
        files = dict.fromkeys([*self.files, *(launch.file for launch in self.configured)])
        kernels = (kernel for file in files for kernel in self.session.kernels(file))
        return [kernel for kernel in kernels if reaches(kernel, self.edits)]

    def launches(self) -> list[Launch]:
        """Those in the config that may matter, and one from the source for each kernel that has none there."""
        wanted = self.stated.get("kernel")
        kernels = [kernel for kernel in self.kernels if not wanted or names_match(kernel.name, wanted)]
        launches = []
        for launch in self.configured:
            if not wanted or names_match(launch.kernel, wanted) or names_match(wanted, launch.kernel):
                launches.append(self._completed(launch, self.kernel_of(launch)))
        covered = [self.kernel_of(launch) for launch in launches]
        for kernel in kernels:
            if kernel not in covered:
                site = _fullest_site(kernel)
                file = site.span.path if site else kernel.span.path
                config = self.workspace.settings(file).config
                launch = Launch(file, kernel.name, folder=config.parent if config else Path.cwd())
                launches.append(self._completed(launch, kernel))
        if wanted and not any(covered) and not kernels:  # a macro may define it, out of the engine's sight
            units = [file for file in self.rewritten if all(launch.file != file for launch in launches)]
            launches += [self._completed(Launch(file, wanted), None) for file in units[:1]]
        return launches

    def kernel_of(self, launch: Launch) -> Kernel | None:
        """Programs in one tree reuse names, so the launch's file has to define or launch it."""
        named = [kernel for kernel in self.kernels if names_match(kernel.name, launch.kernel)]
        related = (kernel for kernel in named if launch.file in _files_of(kernel))
        in_headers = (kernel for kernel in named if kernel.span.path.suffix != ".cu")
        return next(related, None) or next(in_headers, None)

    def units(self) -> list[Path]:
        """Files whose compilation may take in an edit. A header is the last resort."""
        files = [*self.rewritten, *(file for kernel in self.kernels for file in _files_of(kernel))]
        files += [launch.file for launch in self.configured if self.kernel_of(launch)]
        return sorted(dict.fromkeys(files), key=lambda file: file.suffix != ".cu")

    def unreached(self, transactions: Sequence[Transaction]) -> Iterator[Transaction]:
        return (each for each in transactions if not any(reaches(kernel, each.edits) for kernel in self.kernels))

    def _version(self, file: Path, overlay: Mapping[Path, bytes]) -> Version:
        settings = self.workspace.settings(file)
        return Version(file, overlay, settings.compiler_flags, settings.policy.flags.arch)

    def _completed(self, launch: Launch, kernel: Kernel | None) -> Launch:
        """The command line outranks the config, which outranks the source."""
        stated = {key: value for key, value in self.stated.items() if key != "kernel"}
        for key in ("args", "globals"):
            stated[key] = {**getattr(launch, key), **stated.get(key, {})}
        launch = replace(launch, **stated)
        if not kernel or not (site := _fullest_site(kernel)):
            return launch
        # Past a null pointer, a constant passed for a buffer says nothing of its length.
        constants = {
            name: value
            for (type, name), value in zip(kernel.parameters, site.arguments, strict=False)
            if name and value is not None and "*" not in type
        }
        return replace(
            launch,
            grid=launch.grid or site.grid,
            block=launch.block or site.block,
            shared_bytes=site.shared_bytes if launch.shared_bytes is None else launch.shared_bytes,
            template_arguments=launch.template_arguments or site.template_arguments or None,
            args={**constants, **launch.args},
        )


def reaches(kernel: Kernel, edits: Sequence[Edit]) -> bool:
    return any(
        edit.path == span.path and edit.start <= span.end and span.start <= edit.end
        for span in kernel.reaches
        for edit in edits
    )


def _files_of(kernel: Kernel) -> list[Path]:
    return [kernel.span.path, *(site.span.path for site in kernel.launches)]


def _fullest_site(kernel: Kernel) -> LaunchSite | None:
    def known(site: LaunchSite) -> int:
        return sum(value is not None for value in (site.grid, site.block, site.shared_bytes, *site.arguments))

    return max(kernel.launches, key=known, default=None)
