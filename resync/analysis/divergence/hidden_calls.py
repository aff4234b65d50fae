"""Calls that are in view but were not followed, so that nothing is known of the threads that make them."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from resync.analysis.events import Entered, Frame, Unfollowed
from resync.analysis.program import Analysis
from resync.model.survey import calls_in_device_lambda, is_called_unnamed, is_template, may_run_on_device, owner_name
from resync.semantics.escape import is_only_called
from resync.semantics.rivals import may_be_hidden_as
from resync.semantics.scopes import View
from resync.syntax.outline import Declaration


class HiddenCalls:
    def __init__(self, proof: Analysis) -> None:
        self.proof, self.survey = proof, proof.survey
        # What a template calls through its parameters is no call until something instantiates it.
        real = (each for each in proof.traces if not each.root.is_hypothetical)
        self._unfollowed = defaultdict[View, set[Unfollowed]](set)
        for trace in real:
            self._unfollowed[trace.entry.view] |= trace.unfollowed
        self._reasons: dict[Declaration, str | None] = {}

    def leading_to(self, frame: Frame) -> str | None:
        """How else a function on the way to this one may be called, in words for the user."""
        return next(filter(None, (self.of(each.function.declaration) for each in frame.chain())), None)

    def of(self, function: Declaration) -> str | None:
        if function not in self._reasons:
            self._reasons[function] = self._reason(function)
        return self._reasons[function]

    def _reason(self, callee: Declaration) -> str | None:
        name = callee.name
        if callee in self.proof.unread:
            return f"`{name}` could not be analysed: {self.proof.unread[callee]}"
        if callee.head and callee.head.is_kernel:
            return None
        if reason := self._unfollowed_caller(callee):
            return reason
        if is_called_unnamed(callee) and (
            any(may_be_hidden_as(callee, each) for each in self._may_mean(callee)) or self._is_used_unseen(callee)
        ):
            return f"`{name}` runs where no call is written, and nothing says in which lanes"
        if name in self._may_mean(callee):
            return f"it is not clear which `{name}` some call means, so nothing says in which lanes it runs"
        if (
            not is_called_unnamed(callee)
            and not is_only_called(self.survey, callee)
            and not self._is_pointer_followed(callee)
        ):
            return f"`{name}` is called through a pointer, and nothing says in which lanes"
        return None

    def _unfollowed_caller(self, callee: Declaration) -> str | None:
        name, unread = callee.name, self.proof.unread
        if self.survey.is_untraced(callee):
            return f"too many functions may call `{name}` to follow them all"
        if host := next((each for each in self.survey.callers(callee) if calls_in_device_lambda(each, name)), None):
            return f"`{name}` is called by a device lambda in `{host.name}`, and nothing says in which lanes"
        if blind := self.survey.blind_caller(callee):
            return f"`{blind.name}` in {blind.unit.path.name} may call `{name}`, through no prototype at file scope"
        callers = self.survey.with_callers({callee}) if unread else set()
        if caller := next((each for each in unread if each in callers), None):
            return f"`{name}` is called by `{caller.name}`, which could not be analysed"
        return None

    def _may_mean(self, callee: Declaration) -> set[str]:
        """A program that cannot see a function template has no call of it, under whatever name."""
        is_linked = not is_template(callee) or self.survey.is_explicitly_instantiated(callee)
        views = (view for view in self._unfollowed if is_linked or callee.unit in view.visible)
        calls = (call for view in views for call in self._unfollowed[view])
        return {name for name, count in calls if count is None or callee.takes(count)}

    def _is_used_unseen(self, member: Declaration) -> bool:
        """Nothing was seen to call it, though device code uses its class."""
        users = (
            each
            for each in self.survey.callers(member)
            if may_run_on_device(each) and not self.survey.is_uninstantiated(each)
        )
        return (
            member not in self._called
            and member.name != "operator()"
            and any(owner_name(each) != owner_name(member) or not owner_name(member) for each in users)
        )

    @cached_property
    def _called(self) -> dict[Declaration, set[str]]:
        found: dict[Declaration, set[str]] = {}
        for _, entered in self.proof.events(Entered):
            found.setdefault(entered.callee.function.declaration, set()).add(entered.callee.how)
        return found

    def _is_pointer_followed(self, callee: Declaration) -> bool:
        is_followed = "indirect" in self._called.get(callee, ())
        return (
            is_followed
            and self._may_mean(callee).isdisjoint(("*", "operator()"))
            and not self.survey.is_named_outside_functions(callee)
        )
