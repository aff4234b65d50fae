"""Calls that are in view but were not followed, so that nothing is known of the lanes that make them."""

from __future__ import annotations

from functools import cached_property

from resync.analysis.events import Entered, Frame
from resync.analysis.program import Analysis
from resync.model.classes import is_called_unnamed
from resync.model.nodes import Call, Name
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
        if callee not in self._followed_indirectly and any(self._takes_address(each, callee) for each in callers):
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

    def _takes_address(self, caller: Declaration, callee: Declaration) -> bool:
        if caller in self.analysis.unread or caller not in self._analysed or callee.scope.parent:
            return False
        function, names = self.survey.readable(caller), self.survey.names(caller.unit)
        mentions = function.outside_names.get(callee.name, ())
        return any(not _is_callee(name) and not names.variable(name, function) for name in mentions)

    @cached_property
    def _analysed(self) -> set[Declaration]:
        return self.analysis.entered | {trace.entry.declaration for trace in self.analysis.traces}

    @cached_property
    def _followed_indirectly(self) -> set[Declaration]:
        frames = (entered.callee for _, entered in self.analysis.events(Entered))
        return {frame.function.declaration for frame in frames if frame.is_indirect}


def _is_callee(name: Name) -> bool:
    return isinstance(name.parent, Call) and name.parent.callee is name
