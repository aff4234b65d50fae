"""Calls that are in view but were not followed, so that nothing is known of the lanes that make them."""

from __future__ import annotations

import re
from functools import cached_property

from resync.analysis.events import Entered, Frame
from resync.analysis.program import Analysis
from resync.model.classes import is_called_unnamed
from resync.model.nodes import Name, is_called
from resync.model.survey import Survey
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration


class HiddenCalls:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.survey = analysis, analysis.survey
        self._reasons: dict[tuple[Declaration, bool], str | None] = {}

    def leading_to(self, frame: Frame) -> str | None:
        """How else a function on the way to this one may be called, in words for the user."""
        for each in frame.chain():
            key = (each.function.declaration, each.caller is None)
            if key not in self._reasons:
                self._reasons[key] = None if each.function.head.is_kernel else self._reason(*key)
            if reason := self._reasons[key]:
                return reason
        return None

    def _reason(self, callee: Declaration, is_entry: bool) -> str | None:
        callers = list(filter(self.survey.may_run_on_device, self.survey.callers(callee)))
        if is_entry and (unread := next((each for each in callers if each in self.analysis.unread), None)):
            return f"`{callee.name}` is called by `{unread.name}`, which could not be analysed"
        if is_entry and is_called_unnamed(callee) and self._is_class_used(callee, callers):
            return f"`{callee.name}` runs where no call is written, and nothing says in which lanes"
        if callee not in self._followed_indirectly and is_address_taken(self.analysis, callee):
            return f"`{callee.name}` is called through a pointer, and nothing says in which lanes"
        return None

    def _is_class_used(self, member: Declaration, callers: list[Declaration]) -> bool:
        names = self.survey.names(member.unit)
        owner = names.owner(member)
        if not owner or any(names.owner(each) is not owner for each in callers):
            return bool(callers)
        others = (
            scope for unit in names.visible for scope in names.project.outlines[unit].classes if scope is not owner
        )
        return any(owner.name in each.bases or any(owner.name in m.words for m in each.members) for each in others)

    @cached_property
    def _followed_indirectly(self) -> set[Declaration]:
        frames = (entered.callee for _, entered in self.analysis.events(Entered))
        return {frame.function.declaration for frame in frames if frame.is_indirect}


def is_address_taken(analysis: Analysis, callee: Declaration) -> bool:
    survey, name = analysis.survey, callee.name
    users = [each for each in survey.users.get(name, ()) if callee.unit in survey.names(each.unit).visible]
    if not callee.scope.parent and survey.is_listed_outside_functions(callee):
        return True
    readable = (each for each in users if each in survey.relevant and each not in analysis.unread)
    return any(_mentions_without_calling(survey, each, name) for each in readable)


def _mentions_without_calling(survey: Survey, user: Declaration, name: str) -> bool:
    """In an expression, or as a template argument, which is only text."""
    try:
        function, names = survey.project.function(user), survey.names(user.unit)
    except Unreadable:
        return False
    if names.is_template_parameter(name, function):
        return False
    if any(not is_called(each) and not names.variable(each, function) for each in function.outside_names.get(name, ())):
        return True
    is_listed = re.search(rf"[<,][\s&]*(?:\w+::)*{re.escape(name)}\s*[,>]", function.text(function.body))
    is_local = is_listed and any(each.variable and each.text == name for each in function.body.find(Name))
    return bool(is_listed) and not is_local and name not in survey.project.classes_by_name
