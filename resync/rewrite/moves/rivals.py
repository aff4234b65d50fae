"""Functions that another build calls in place of one that takes a new parameter."""

from __future__ import annotations

from resync.model.functions import Function
from resync.model.nodes import Call
from resync.rewrite.plan import Planner
from resync.rewrite.text.draft import Draft, Obstacle


def check_has_no_rival(planner: Planner, function: Function) -> None:
    """One in the same file gets the parameter too. One that another arm or includer brings in would not."""
    project, own = planner.project, function.declaration
    for caller in dict.fromkeys(each.unit for each in planner.survey.callers(own)) if project.builds[1:] else ():
        seen = {each.path for each in project.visible_from(caller)}
        for build in (each for each in project.builds if caller.path in each.units):
            others = (each for each in build.functions_by_name.get(own.name, ()) if each.unit.path not in seen)
            for other in (each for each in others if each.has_body and each.takes(len(function.parameters))):
                if other.unit in build.visible_from(build.units[caller.path]) and other.scope.name == own.scope.name:
                    raise Obstacle(
                        f"another build calls the `{own.name}` of {other.unit.path.name} in its place",
                        "give both the parameter by hand",
                    )


def check_call_is_settled(draft: Draft, call: Call) -> None:
    """Where a macro says what is called, another build would hand the new argument to something else."""
    unsettled = draft.meaning.unsettled
    is_named_in_place = not draft.function.expansion.trail(call.open)  # or else it is passed in the macro's own arm
    for macro in (*unsettled.definitions.get(call.name, ()), *unsettled.macros_in(call.callee) * is_named_in_place)[:1]:
        raise Obstacle(
            f"in some builds `{macro.name}` is a macro, which may not take another argument",
            "make it a function in all of them",
        )
