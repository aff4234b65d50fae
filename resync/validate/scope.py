"""What is to be validated: a set of changed files, and the launches that run the changed code."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from resync.engine import Kernel, LaunchSite, Session, Transaction
from resync.project import Workspace
from resync.source import Edit
from resync.validate.extract import names_match
from resync.validate.launch import Launch, read_launch
from resync.validate.preprocess import Version

INCLUDE = re.compile(rb"""(?m)^[^\n/#]*#[ \t]*include[ \t]*["<](?:[^">\n]*/)?([^">\n]+)""")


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
        return [kernel for kernels in self._defined.values() for kernel in kernels if reaches(kernel, self.edits)]

    def launches(self) -> list[Launch]:
        """Those in the config that may matter, and one from the source for each kernel that has none there."""
        wanted = self.stated.get("kernel")
        launches = [
            launch
            for launch in self.configured
            if not wanted or names_match(launch.kernel, wanted) or names_match(wanted, launch.kernel)
        ]
        covered = list(map(self.kernel_of, launches))
        for kernel in self.kernels:
            if kernel not in covered and (not wanted or names_match(kernel.name, wanted)):
                launches.append(self._bare_launch(kernel))
        if wanted and not launches:  # a macro may define it, out of the engine's sight
            launches = [Launch(file, wanted) for file in self.units()[:1]]
        return list(map(self._completed, launches))

    def kernel_of(self, launch: Launch) -> Kernel | None:
        """Programs in one tree reuse names, so it has to be in the launch's file or in what that includes."""
        named = [
            kernel
            for file in self._included(launch.file)
            for kernel in self._defined.get(file, ())
            if names_match(kernel.name, launch.kernel)
        ]
        chosen = launch.choose_overload([[name for _, name in kernel.parameters] for kernel in named])
        return None if chosen is None else named[chosen]

    def units(self) -> list[Path]:
        """Files whose compilation may take in an edit. A header is the last resort."""
        files = [*self.rewritten, *(file for kernel in self.kernels for file in _files_of(kernel))]
        files += [*map(self._unit_for, files), *(each.file for each in self.configured if self.kernel_of(each))]
        return sorted(dict.fromkeys(files), key=lambda file: file.suffix != ".cu")

    def unreached(self, transactions: Sequence[Transaction]) -> Iterator[Transaction]:
        return (each for each in transactions if not any(reaches(kernel, each.edits) for kernel in self.kernels))

    @cached_property
    def _defined(self) -> dict[Path, list[Kernel]]:
        files = dict.fromkeys([*self.files, *(launch.file for launch in self.configured)])
        return {file: self.session.kernels(file) for file in files}

    @cached_property
    def _included(self) -> Callable[[Path], list[Path]]:
        """A file, and the files in view that it may include, going by their names alone."""
        by_name = defaultdict(list)
        for file in self._defined:
            by_name[file.name].append(file)

        @cache
        def directly(file: Path) -> list[Path]:
            names = (os.fsdecode(name) for name in INCLUDE.findall(self.session.source(file).data))
            groups = (by_name[name] for name in names if name in by_name)
            return [max(group, key=lambda each: len(os.path.commonpath([file, each]))) for group in groups]

        @cache
        def included(file: Path) -> list[Path]:
            found = [file]
            for each in found:
                found += [header for header in dict.fromkeys(directly(each)) if header not in found]
            return found

        return included

    def _unit_for(self, file: Path) -> Path:
        """Many headers compile only after what their includer puts before them."""
        includers = (each for each in self.files if each.suffix == ".cu" and file in self._included(each))
        return file if file.suffix == ".cu" else next(includers, file)

    def _bare_launch(self, kernel: Kernel) -> Launch:
        site, home = _fullest_site(kernel), kernel.span.path
        # The file of a launch may know only the kernel's prototype.
        file = self._unit_for(site.span.path if site and home in self._included(site.span.path) else home)
        rivals = [each for path in self._included(file) for each in self._defined.get(path, ())]
        rivals = [each for each in rivals if each.name == kernel.name]
        config = self.workspace.settings(file).config
        overload = rivals.index(kernel) + 1 if len(rivals) > 1 else None
        return Launch(file, kernel.name, overload=overload, folder=config.parent if config else Path.cwd())

    def _version(self, file: Path, overlay: Mapping[Path, bytes]) -> Version:
        settings = self.workspace.settings(file)
        return Version(file, overlay, settings.compiler_flags, settings.policy.builds[0].target)

    def _completed(self, launch: Launch) -> Launch:
        """The command line outranks the config, which outranks the source."""
        stated = {key: value for key, value in self.stated.items() if key != "kernel"}
        for key in ("args", "globals"):
            stated[key] = {**getattr(launch, key), **stated.get(key, {})}
        launch = replace(launch, **stated)
        kernel = self.kernel_of(launch)
        if not kernel or not (site := _fullest_site(kernel)):
            return launch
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
