"""What reads differently in two builds, and which functions that can bear on."""

from __future__ import annotations

from resync.model.project import Project
from resync.model.survey import Survey
from resync.syntax.outline import Declaration
from resync.syntax.preprocessor import Unit

Reading = tuple[object, ...]  # equal for two declarations that a compiler would see alike


class Variation:
    """A build, set against the first."""

    def __init__(self, first: Project, other: Project) -> None:
        old, new = _readings(first, other), _readings(other, first)
        self.added = {reading: each for reading, each in new.items() if reading not in old}
        self.removed = {reading: each for reading, each in old.items() if reading not in new}


def _readings(project: Project, other: Project) -> dict[Reading, Declaration]:
    """Of the files that the other does not share."""
    found = {}
    for unit in project.outlines.keys() - other.outlines.keys():
        for each in _declarations(project, unit):
            macros = sorted((macro.name, macro.parameters or (), macro.body) for macro in each.macros)
            found[unit.path, each.start, each.code, *macros] = each
    return found


def _declarations(project: Project, unit: Unit) -> list[Declaration]:
    outline = project.outlines[unit]
    return [*outline.functions, *(member for scope in (outline.scope, *outline.classes) for member in scope.members)]


def affected_by(survey: Survey, added: list[Declaration], removed: list[Declaration]) -> set[Declaration]:
    """The functions that may hold other findings for it. With each come all of its callers."""
    replaced = {each.span for each in added}
    gone = [each for each in removed if each.span not in replaced]
    members = (each for each in added if not each.head)
    users = (user for each in (*members, *gone) for user in _users(survey, each))
    found = survey.with_callers({each for each in added if each.has_body}.union(users))
    words = set[str]().union(*(each.all_words for each in (*found, *gone)))
    launched = {each for each in survey.relevant if each.head and each.head.is_kernel and each.name in words}
    return (found | launched) & survey.relevant


def _users(survey: Survey, declared: Declaration) -> list[Declaration]:
    unit = survey.project.units.get(declared.unit.path)
    words = (
        [declared.name] if declared.head else {w for name in declared.declared_words() for w in survey.carriers(name)}
    )
    return [user for word in words for user in survey.users(word, unit)] if unit else []
