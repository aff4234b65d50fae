"""What is to be validated: two versions of some files, and what the user and the analysis have said of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from resync.engine import Finding, Session
from resync.project import Workspace
from resync.syntax.files import Files, namesakes_among
from resync.validate.extract.edits import Comparison
from resync.validate.extract.program import Program
from resync.validate.extract.version import Version
from resync.validate.launch.spec import Launch, read_launch
from resync.validate.outcomes import NotRun


@dataclass(frozen=True)
class Scope:
    workspace: Workspace
    session: Session  # of the originals
    rewritten: Mapping[Path, bytes]
    mended: Sequence[Finding] = ()  # what the rewrite is meant to repair
    left: Sequence[Finding] = ()  # and what it is not
    stated: Mapping[str, Any] = field(default_factory=dict)  # fields of a launch, from the command line

    def original(self, file: Path) -> Version:
        return self._version(
            file, {path: self.session.inputs.read(path) or b"" for path in self.rewritten}, self._originals
        )

    def rewrite(self, file: Path) -> Version:
        return self._version(file, self.rewritten, self._rewrites)

    def with_overlay(self, file: Path, overlay: Mapping[Path, bytes]) -> Version:
        return self._version(file, overlay, self._project(overlay))

    def compare(self, file: Path) -> Comparison | NotRun:
        try:
            return Comparison(Program(self.original(file)), Program(self.rewrite(file)))
        except NotRun as reason:
            return reason

    def folder_of(self, file: Path) -> Path:
        """Where the paths in its config start."""
        config = self.workspace.settings(file).config
        return config.parent if config else Path.cwd()

    @cached_property
    def configured(self) -> list[Launch]:
        settings = {each.config: each for each in map(self.workspace.settings, self.session.inputs.files)}
        return [read_launch(table, path) for path, each in settings.items() if path for table in each.launches]

    @cached_property
    def programs(self) -> list[Path]:
        """The files in view that nvcc would be given."""
        return [file for file in self.session.inputs.files if file.suffix == ".cu"]

    @cached_property
    def units(self) -> list[Path]:
        """The files to compile so that every kernel which may take in a change is among them.

        Many headers compile only after what their includer puts before them, so one stands alone only if nothing
        includes it. A program outside the named paths serves only for a changed header that none within them includes.
        """
        inputs, changed = self.session.inputs, self.rewritten.keys()
        named = set(inputs.files)
        files = dict.fromkeys([*inputs.files, *(each for each in inputs.evidence if each.suffix == ".cu")])
        opened = filter(None, map(self._originals.open, files))
        paths = [file.path for file in opened if file.shows_cuda or file.path in changed]
        included = {path: {each.path for each in self.original(path).files} for path in paths}
        found: list[Path] = []
        covered: set[Path] = set()
        for path in sorted(
            paths, key=lambda path: (0, path not in named) if path.suffix == ".cu" else (1, -len(included[path]))
        ):
            is_needed = path in named and (path.suffix == ".cu" or path not in covered)
            if (own := included[path] & changed) and (is_needed or not own & named <= covered):
                found.append(path)
                covered |= included[path]
        return list(dict.fromkeys([*found, *(launch.file for launch in self.configured)]))

    @cached_property
    def _originals(self) -> Files:
        return self._project({})

    @cached_property
    def _rewrites(self) -> Files:
        return self._project(self.rewritten, self._originals)

    def _project(self, overlay: Mapping[Path, bytes], earlier: Files | None = None) -> Files:
        inputs = self.session.inputs

        def read(path: Path) -> bytes | None:
            return overlay[path] if path in overlay else inputs.read(path)

        known = dict.fromkeys([*inputs.files, *inputs.evidence, *overlay])
        return earlier.reopened(read) if earlier else Files(namesakes_among(known), read, inputs.resolve)

    def _version(self, file: Path, overlay: Mapping[Path, bytes], project: Files) -> Version:
        settings = self.workspace.settings(file)
        build = settings.policy.builds[0]
        return Version(file, overlay, settings.compiler_flags, build.target, build.arch_suffix, project)
