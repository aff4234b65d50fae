"""Picks the files of a project that bear on the named ones: their callers, launches and includers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from resync.engine.catalogue import Enquiry
from resync.engine.inputs import Inputs
from resync.engine.splitting import Share
from resync.model.builds import BuildSearch
from resync.model.project import Build, Project, Sources, is_exported
from resync.model.survey import Survey, is_called_unnamed, is_template, owner_name
from resync.model.variation import differences
from resync.syntax.files import included_names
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
        # The other builds are dear, so they are asked only once the first has all that it needs.
        for surveys in ([survey], _of_other_builds(survey)):
            names = set[str]().union(*map(_names, surveys)) - searched
            searched |= names
            new = enquiry.mentioning(names) - project.units.keys() if names else set()
            launchers = _host_launchers(survey, new | sources.witnesses, searched) - sources.launchers
            sources = sources._replace(launchers=sources.launchers | launchers)
            if new - sources.witnesses - files or launchers:
                break
        else:
            return survey
        project.open_groups, project.open_macros, project.builds = {}, {}, ()


def _of_other_builds(survey: Survey) -> Iterator[Survey]:
    search = BuildSearch.of(survey)
    yield from (search.survey_of(each) for each in search.for_each_arm if differences(survey.project, each))


def _host_launchers(survey: Survey, candidates: set[Path], names: set[str]) -> set[Path]:
    """With a kernel's prototype, a file that shows no CUDA can launch it through the runtime or a macro."""
    project, found = survey.project, set[Path]()
    unread = sorted(candidates - project.units.keys())
    kernels = {each.name for each in survey.relevant if each.head and each.head.is_kernel} if unread else set()
    for file in filter(None, map(project.opened.open, unread if kernels else ())):
        if file.words.isdisjoint(names):
            continue
        written = included_names(file.text)
        headers = filter(None, (project.opened.included(each, file.path, project.flags(file.path)) for each in written))
        declaring = [header for header in headers if "__global__" in header.text]
        prototypes = set(re.findall(r"void\s+(\w+)\s*\([^(){};]*\)\s*;", file.text))
        if any(not kernels.isdisjoint(each.words) for each in declaring) or kernels & prototypes:
            found.add(file.path)
    return found


def _names(survey: Survey) -> set[str]:
    """Those by which other code can get to the named files' device code, without including one of those files."""
    files = survey.project.files
    callers = survey.with_callers({each for each in survey.relevant if each.unit.path in files}) & survey.relevant
    launchers = {host for each in callers if each.head and each.head.is_kernel for host in survey.launchers(each)}
    templates = {each for each in launchers if each.head and each.head.template_parameters and each.shows(LAUNCHES)}
    exposed = (each for each in callers | templates if each.unit.path not in files or _is_linked(survey, each))
    names = {owner_name(each) if is_called_unnamed(each) else each.name for each in exposed} - {""}
    return names.union(_macros_using(survey.project, names))


def _macros_using(project: Project, names: set[str]) -> Iterator[str]:
    headers = (unit for unit in project.outlines if unit.path.suffix not in _TOPS and unit.path not in project.files)
    return (macro.name for unit in headers for macro in unit.defined if not names.isdisjoint(macro.words))


def _is_linked(survey: Survey, function: Declaration) -> bool:
    """A prototype is enough to use it."""
    assert function.head
    is_inline = function.scope.parent or not function.head.specifiers.isdisjoint(
        ("static", "inline", "__forceinline__")
    )
    namesakes = survey.project.functions_by_name[function.name]
    has_prototype = any(not each.has_body and each.unit is not function.unit for each in namesakes)
    is_local = function.head.on_device and is_template(function) and not (has_prototype and is_exported(function))
    return function.head.is_kernel or not (is_inline or is_local)


def _includers(share: Share, enquiry: Enquiry) -> set[Path]:
    """A header reads as their macros have it. One counts if it may include a named file, directly or not."""
    found, headers = set(share.files), list(share.files)
    for header in headers:
        new = enquiry.includers(header, only_unnamed=share.is_host_code) - found
        found |= new
        headers += sorted(path for path in new if path.suffix not in _TOPS)
    return found
