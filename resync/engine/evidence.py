"""Picks the files of a project that bear on the named ones: their callers, launches and includers."""

from __future__ import annotations

from pathlib import Path

from resync.engine.catalogue import Enquiry
from resync.engine.inputs import Inputs
from resync.engine.splitting import Share
from resync.model.project import Build, Project, Sources
from resync.model.survey import Survey, is_called_unnamed, is_template, owner_name
from resync.syntax.outline import Declaration
from resync.syntax.vocabulary import LAUNCHES

_TOPS = (".cu", ".cpp", ".cc", ".cxx", ".c")


def surveyed(share: Share, enquiry: Enquiry, inputs: Inputs) -> Survey:
    """The other files are only searched for names, until one of them matters."""
    files = frozenset(share.files)
    sources = Sources(files, enquiry.read, lambda path: inputs.policy(path).builds, enquiry.resolve, enquiry.namesakes)
    new, searched, project = _includers(share, enquiry), set[str](), None
    while True:
        sources = sources._replace(witnesses=sources.witnesses | new - files)
        survey = Survey(project := Project(sources, Build(), project))
        names = _names(survey) - searched
        searched |= names
        new = enquiry.mentioning(names) - project.units.keys() if names else set()
        if not new - sources.witnesses - files:
            return survey


def _names(survey: Survey) -> set[str]:
    """Those by which other code can get to the named files' device code, without including one of those files."""
    files = survey.project.files
    callers = survey.with_callers({each for each in survey.relevant if each.unit.path in files}) & survey.relevant
    launchers = {host for each in callers if each.head and each.head.is_kernel for host in survey.launchers(each)}
    templates = {each for each in launchers if each.head and each.head.template_parameters and each.shows(LAUNCHES)}
    exposed = (each for each in callers | templates if each.unit.path not in files or _is_linked(each))
    return {owner_name(each) if is_called_unnamed(each) else each.name for each in exposed} - {""}


def _is_linked(function: Declaration) -> bool:
    """A prototype is enough to use it."""
    assert function.head
    is_inline = function.scope.parent or not function.head.specifiers.isdisjoint(
        ("static", "inline", "__forceinline__")
    )
    return function.head.is_kernel or not (is_inline or (function.head.on_device and is_template(function)))


def _includers(share: Share, enquiry: Enquiry) -> set[Path]:
    """A header reads as their macros have it. One counts if it may include a named file, directly or not."""
    found, headers = set(share.files), list(share.files)
    for header in headers:
        new = enquiry.includers(header, only_unnamed=share.is_host_code) - found
        found |= new
        headers += sorted(path for path in new if path.suffix not in _TOPS)
    return found
