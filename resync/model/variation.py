"""What reads differently in two builds, and which functions that can bear on."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path

from resync.model.borrowing import Borrowing
from resync.model.nodes import Variable
from resync.model.project import Build, Project
from resync.model.survey import Survey, is_template, may_run_on_device
from resync.syntax.macros import Macro
from resync.syntax.outline import Declaration
from resync.syntax.preprocessor import Unit
from resync.syntax.spellings import Using

_BEARING = {"const", "constexpr", "enum", "typedef", "using", "__shared__"}
_HINTS = {"__restrict__", "__forceinline__", "__noinline__", "inline", "__host__"}
_PUNCTUATION = re.compile(r"[^\w\s]")
_CLASS_KEYS = {"struct", "class", "union"}

Reading = tuple[object, ...]  # equal for two declarations that a compiler would see alike


def differences(first: Project, other: Project) -> dict[Reading, Declaration]:
    """What the other build has, and the first has not or reads differently."""
    old, new = _readings(first, other), _readings(other, first)
    # Code that reads the same in both can name a field or a variable only if both have it.
    replaced = {name for reading, each in old.items() if reading not in new for name in _names(first, each)}
    added = ((reading, each) for reading, each in new.items() if reading not in old)
    found = {key: each for key, each in added if _bears(each) or not replaced.isdisjoint(_names(other, each))}
    return found | _newly_included(first, other)


def _newly_included(first: Project, other: Project) -> dict[Reading, Declaration]:
    """A header that both builds read alike may yet be seen by more files in one."""
    found: dict[Reading, Declaration] = {}
    for unit in other.outlines.keys() - first.outlines.keys():
        twin = first.units.get(unit.path)
        if twin and twin.includes != unit.includes:
            seen = {each.path for each in first.closure(twin)}
            headers = (each for each in other.closure(unit) if each.path not in seen and each.path in first.units)
            declarations = (each for header in headers for each in _declarations(other, header) if _bears(each))
            found |= {(unit.path, each.unit.path, each.start): each for each in declarations}
    return found


def macros_that_differ(first: Project, others: list[Project]) -> dict[Path, dict[str, list[Macro]]]:
    """Those that each file has from its includer or its flags. A name that is no macro stands for itself."""
    found = defaultdict[Path, dict[str, list[Macro]]](dict)
    for other in (each for each in others if each.build != Build(setting=each.build.setting)):
        for unit in other.outlines.keys() - first.outlines.keys():
            for theirs in other.outlines[unit].functions if unit.file.shows_cuda else ():
                if mine := first.by_identity.get(other.identity(theirs)):
                    sides = [{macro.name: macro for macro in each.macros} for each in (mine, theirs)]
                    for name in sorted(sides[0].keys() | sides[1].keys()):
                        one, two = (each.get(name) or Macro(name, None, name, None) for each in sides)
                        if one.body.split() != two.body.split():
                            found[unit.path].setdefault(name, [one]).append(two)
    return dict(found)


def _bears(declaration: Declaration) -> bool:
    return bool(declaration.head or declaration.head_words & _BEARING)


def _names(project: Project, member: Declaration) -> list[str]:
    return [] if member.head else [each.name for each in project.members(member).declared]


def _readings(project: Project, other: Project) -> dict[Reading, Declaration]:
    """Of the files that the other does not share."""
    found, borrowing = {}, Borrowing(project)
    for unit in project.outlines.keys() - other.outlines.keys():
        borrowed = sorted(borrowing.by(unit).items()) if project.build.first or other.build.first else []
        for each in _declarations(project, unit):
            macros = sorted(
                (macro.name, macro.parameters or (), macro.body, macro.is_default)
                for macro in each.macros
                if not _is_hint(macro)
            )
            found[unit.path, each.start, each.code, *macros, *(b for b in borrowed if b[0] in each.all_words)] = each
    return found


def _is_hint(macro: Macro) -> bool:
    return macro.words <= _HINTS and macro.parameters is None and not _PUNCTUATION.search(macro.body)


def _declarations(project: Project, unit: Unit) -> list[Declaration]:
    """Functions, variables and aliases. A class differs only by those in it."""
    outline = project.outlines[unit]
    members = (member for scope in (outline.scope, *outline.classes) for member in scope.members)
    return [
        *(each for each in outline.functions if each.has_body),
        *(each for each in members if not each.head and not each.head_words & _CLASS_KEYS),
    ]


def affected_by(survey: Survey, changed: list[Declaration]) -> set[Declaration]:
    """The device functions that may behave differently for these. With each come all of its callers."""
    callable_ = {
        each for each in _functions(survey, changed) if may_run_on_device(each) or "constexpr" in each.head_words
    }
    return survey.with_callers(callable_) & survey.relevant


def launched_by(survey: Survey, changed: list[Declaration]) -> set[Declaration]:
    """The kernels whose launches these may bear on, themselves or through the templates that they use."""
    hosts, named = _functions(survey, changed), set[str]()
    hosts |= {
        caller for each in hosts if "return" in each.words and not is_template(each) for caller in survey.callers(each)
    }
    while words := set[str]().union(*(each.all_words for each in hosts)) - named:
        named |= words
        called = (each for word in words for each in survey.project.functions_by_name.get(word, ()))
        hosts = {each for each in called if each.has_body and is_template(each) and not may_run_on_device(each)}
    return {each for each in survey.relevant if each.head and each.head.is_kernel and each.name in named}


def _functions(survey: Survey, changed: list[Declaration]) -> set[Declaration]:
    return {each for each in changed if each.head}.union(*(_users(survey, each) for each in changed if not each.head))


def _users(survey: Survey, member: Declaration) -> list[Declaration]:
    project = survey.project
    declared = project.members(member).declared
    if any(isinstance(each, Using) and not each.name for each in declared):  # it may change what any name means
        return [each for each in survey.relevant if member.unit in project.visible_from(each.unit)]
    words = (
        word
        for each in declared
        for word in (survey.carriers(each.name) if isinstance(each, Variable) else [each.name])
    )
    return [user for word in filter(None, words) for user in survey.users(word, member.unit)]
