"""Picks the files of a project that bear on the named ones: their callers, launches and includers."""

from __future__ import annotations

import os
from pathlib import Path

from resync.engine.inputs import Inputs
from resync.model.project import Build, Project, Sources
from resync.model.survey import Survey, is_called_unnamed, owner_name
from resync.syntax.files import header_name, included_names
from resync.syntax.lexing import words_in

_TOPS = (".cu", ".cpp", ".cc", ".cxx", ".c")


def surveyed(inputs: Inputs) -> Survey:
    """The other files are only searched for names, until one of them matters."""
    files, known = frozenset(inputs.files), frozenset(inputs.evidence)
    sources = Sources(files, inputs.read, lambda path: inputs.policy(path).builds, inputs.resolve, known=known)
    others = {path: inputs.read(path) or b"" for path in sorted(known - files)}
    new, searched, project = _includers(files, others), set[str](), None
    while True:
        sources = sources._replace(witnesses=sources.witnesses | new)
        survey = Survey(project := Project(sources, Build(), project))
        names = _names(survey) - searched if others else set()
        searched |= names
        new = {path for path, data in others.items() if path not in project.units and _mentions(data, names)}
        if not new - sources.witnesses:
            return survey


def _names(survey: Survey) -> set[str]:
    """Those by which other code can get to the named files' device code."""
    own = {each for each in survey.relevant if each.unit.path in survey.project.files}
    callers = survey.with_callers(own) & survey.relevant
    launchers = {host for each in callers if each.head and each.head.is_kernel for host in survey.launchers(each)}
    templates = {each for each in launchers if each.head and each.head.template_parameters}
    return {owner_name(each) if is_called_unnamed(each) else each.name for each in callers | templates} - {""}


def _mentions(data: bytes, names: set[str]) -> bool:
    return any(name.encode() in data for name in names) and not names.isdisjoint(words_in(data.decode("latin-1")))


def _includers(files: frozenset[Path], others: dict[Path, bytes]) -> set[Path]:
    """A header reads as their macros have it. One counts if it includes any file of that name, directly or not."""
    found: set[Path] = set()
    headers = {path.name for path in files}
    while headers:
        candidates = {path: data for path, data in others.items() if any(os.fsencode(name) in data for name in headers)}
        new = {
            path for path, data in candidates.items() if path not in found and not headers.isdisjoint(_included(data))
        }
        found |= new
        headers = {path.name for path in new if path.suffix not in _TOPS}
    return found


def _included(data: bytes) -> set[str]:
    return {header_name(each).rpartition("/")[2] for each in included_names(data.decode("latin-1"))}
