"""One open file, analysed against one state of the editor's buffers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from pygls.workspace import PositionCodec

from resync.embedded import HostSession
from resync.engine import Finding, Repairs, Report, Session
from resync.project import Baselines, Workspace
from resync.server.files import File

TRANSLATION_UNITS = {".cu", ".hip", ".cpp", ".cc", ".cxx", ".c"}


@dataclass(frozen=True)
class Snapshot:
    """What the editor held at one moment. The analysis runs on another thread, and sees nothing else of it."""

    buffers: Mapping[Path, File]
    folders: tuple[Path, ...]
    workspace: Workspace
    codec: PositionCodec


class Review:
    def __init__(self, snapshot: Snapshot, path: Path, includers: Sequence[Path]) -> None:
        self.snapshot = snapshot
        self.document = snapshot.buffers[path]
        self.includers = includers
        self.settings = snapshot.workspace.settings(path)
        self.read: dict[Path, bytes | None] = {}
        self._files = dict(snapshot.buffers)
        self._repairs: dict[tuple[Finding, ...], Repairs] = {}
        self._given = [path, *includers]
        self.session = self._session(self._given)
        report = Report() if snapshot.workspace.excludes(path) else self._check(self.session)
        self._headers = [file for file in self.included if self._may_edit(file)]
        # Leave to edit the headers changes a finding only by removing an obstacle, and costs a second analysis.
        if self._headers and any(finding.obstacle for finding in report.findings):
            report = self._check(self._editing_session)
        self.findings, self.skipped, self.notices = report.findings, report.skipped, report.notices

    def file(self, path: Path) -> File:
        if path not in self._files:
            self._files[path] = File(path, path.as_uri(), self.read[path] or b"", None, self.snapshot.codec)
        return self._files[path]

    def repair(self, findings: tuple[Finding, ...]) -> Repairs:
        if findings not in self._repairs:
            session = self._editing_session
            wanted = {(finding.rule, finding.span) for finding in findings}
            known = self.findings if session is self.session else self._editable_findings
            self._repairs[findings] = session.repair([each for each in known if (each.rule, each.span) in wanted])
        return self._repairs[findings]

    def holds_for(self, snapshot: Snapshot, includers: Sequence[Path]) -> bool:
        """Whether all that was read is still as it was, on disk as well as in the editor."""
        before = self.snapshot
        if (before.workspace, before.folders, self.includers) != (snapshot.workspace, snapshot.folders, includers):
            return False
        read_disk = snapshot.workspace.contents.read
        return all(
            before.buffers.get(path) == snapshot.buffers.get(path)
            and (path in snapshot.buffers or read_disk(path) == data)
            for path, data in {**self.read, self.document.path: self.document.data}.items()
        )

    @cached_property
    def included(self) -> list[Path]:
        engine, found = self.session.engine, set[Path]()
        for path in engine.inputs.files:
            project = engine.part_with(path).survey.project
            found.update(unit.path for unit in (project.closure(project.units[path]) if path in project.units else ()))
        return sorted(found & self.read.keys())

    @property
    def _around(self) -> list[Path]:
        """With no checkout and no config, the folder that the editor has open is the project."""
        path = self.document.path
        return [] if self.snapshot.workspace.root(path) else [f for f in self.snapshot.folders if f in path.parents]

    @cached_property
    def _editing_session(self) -> HostSession:
        return self._session([*self._given, *self._headers]) if self._headers else self.session

    @cached_property
    def _editable_findings(self) -> list[Finding]:
        return self._check(self._editing_session).findings

    def _may_edit(self, header: Path) -> bool:
        folders = self.snapshot.folders or (self.document.path.parent,)
        in_workspace = any(header.is_relative_to(folder) for folder in folders)
        return in_workspace and header not in self._given and not self.snapshot.workspace.excludes(header)

    def _session(self, files: Sequence[Path]) -> HostSession:
        workspace = self.snapshot.workspace
        overlay = {path: buffer.data for path, buffer in self.snapshot.buffers.items()}
        inputs = workspace.inputs(files, overlay, self._around)
        seen = self.read

        def read(path: Path) -> bytes | None:
            if path not in seen:
                seen[path] = inputs.read(path)
            return seen[path]

        # One job: forking a process that has threads is unsafe.
        return HostSession(replace(inputs, read=read, jobs=1), workspace.hosts, partial(Session, rules=workspace.rules))

    def _check(self, session: HostSession) -> Report:
        whole, path = session.check(), self.document.path
        report = Report(
            [finding for finding in whole.findings if finding.span.path == path],
            [skipped for skipped in whole.skipped if skipped.span.path == path],
            [notice for notice in whole.notices if notice.span.path == path],
        )
        return Baselines(self.snapshot.workspace, session.source).subtract(report)


class Reviews:
    """The latest review of each open file. Not for two threads at once."""

    def __init__(self) -> None:
        self._latest: dict[Path, Review] = {}

    def current(self, snapshot: Snapshot, path: Path) -> Review:
        self._latest = {file: review for file, review in self._latest.items() if file in snapshot.buffers}
        includers = self._includers(path)
        if path not in self._latest or not self._latest[path].holds_for(snapshot, includers):
            self._latest[path] = Review(snapshot, path, includers)
        return self._latest[path]

    def _includers(self, header: Path) -> list[Path]:
        """The open programs that include a header. Their calls decide which threads run its functions."""
        if header.suffix in TRANSLATION_UNITS:
            return []
        programs = (path for path in self._latest if path.suffix in TRANSLATION_UNITS)
        return sorted(path for path in programs if header in self._latest[path].included)
