"""Baselines: what a project already knows of, so that only new faults fail its CI.

An entry holds no position. It is a file, a rule, a function and the code that was reported, with a count, so it
still matches after lines move or are indented anew.
"""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from resync.engine.results import Finding, Report, Skipped
from resync.project.options import ConfigError
from resync.project.workspace import Workspace
from resync.source import Source

FORMAT_VERSION = 1
MAX_CODE_LENGTH = 200


class Entry(NamedTuple):
    path: str  # relative to the baseline
    rule: str  # or "skipped"
    function: str
    code: str


class Baselines:
    """Each file answers to the baseline that its settings name."""

    def __init__(self, workspace: Workspace, source: Callable[[Path], Source]) -> None:
        self._workspace = workspace
        self._source = source

    def subtract(self, report: Report) -> Report:
        """What is new. Each entry excuses as many findings as it counts."""
        unused: dict[Path, Counter[Entry]] = {}

        def is_new(item: Finding | Skipped) -> bool:
            baseline = self._workspace.settings(item.span.path).baseline
            if baseline is None:
                return True
            if baseline not in unused:
                unused[baseline] = _load(baseline)
            entry = self._entry(baseline, item)
            unused[baseline][entry] -= 1
            return unused[baseline][entry] < 0

        return Report(list(filter(is_new, report.findings)), list(filter(is_new, report.skipped)), report.notices)

    def updated(self, report: Report, files: Iterable[Path]) -> dict[Path, bytes]:
        """The new content of each baseline. Files that this run did not check keep their entries."""
        checked: defaultdict[Path, set[Path]] = defaultdict(set)
        for file in files:
            if baseline := self._workspace.settings(file).baseline:
                checked[baseline].add(file)
        if not checked:
            raise ConfigError("there is no baseline to write: name one with --baseline FILE")
        contents = {}
        items: list[Finding | Skipped] = [*report.findings, *report.skipped]
        for baseline, covered in checked.items():
            entries = Counter(self._entry(baseline, item) for item in items if item.span.path in covered)
            for entry, count in (_load(baseline) if baseline.exists() else {}).items():
                file = (baseline.parent / entry.path).resolve()
                if file.exists() and not (file in covered and self._ran(entry.rule, file)):
                    entries[entry] = count
            contents[baseline] = _dump(entries)
        return contents

    def _ran(self, rule: str, file: Path) -> bool:
        return rule == "skipped" or self._workspace.settings(file).policy.enables(rule)

    def _entry(self, baseline: Path, item: Finding | Skipped) -> Entry:
        path = Path(os.path.relpath(item.span.path, baseline.parent)).as_posix()
        source = self._source(item.span.path)
        if isinstance(item, Finding):
            return Entry(path, item.rule, item.function, _squeezed(source.text(item.span.start, item.span.end)))
        return Entry(path, "skipped", "", _squeezed(source.line_text(source.line(item.span.start))))


def _squeezed(code: str) -> str:
    return "".join(code.split())[:MAX_CODE_LENGTH]


def _dump(entries: Counter[Entry]) -> bytes:
    import json

    known = [{**entry._asdict(), "count": count} for entry, count in sorted(entries.items())]
    return json.dumps({"version": FORMAT_VERSION, "known": known}, indent=2).encode() + b"\n"


def _load(path: Path) -> Counter[Entry]:
    import json

    try:
        document = json.loads(path.read_bytes())
        if (version := document["version"]) != FORMAT_VERSION:
            raise ConfigError(f"{path} has format version {version!r}, and this resync reads version {FORMAT_VERSION}")
        entries: Counter[Entry] = Counter()
        for item in document["known"]:
            entries[Entry(*(str(item[field]) for field in Entry._fields))] += int(item["count"])
        return entries
    except FileNotFoundError as error:
        raise ConfigError(f"there is no baseline {path}; create it with `resync check --write-baseline`") from error
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        cause = f"it lacks the key {error}" if isinstance(error, KeyError) else error
        raise ConfigError(f"{path} is not a resync baseline: {cause}") from error
