"""Answers about a file, other than findings."""

from __future__ import annotations

from pathlib import Path

from resync.analysis.causes import condition_causes
from resync.analysis.geometry import WARP
from resync.analysis.launches import Extents, launches_of
from resync.analysis.program import Analysis, groups
from resync.analysis.terms import BLOCK
from resync.engine.results import Kernel, LaunchSite, Note, Uniformity
from resync.model.nodes import Expr
from resync.model.survey import Survey
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration


def uniformity_at(survey: Survey, path: Path, offset: int) -> Uniformity | None:
    definition = next((d for d in survey.definitions if d.unit.path == path and d.start <= offset < d.end), None)
    if not definition or not survey.may_run_on_device(definition):
        return None
    callers = [d for d in survey.with_callers({definition}) if survey.may_run_on_device(d)]
    analysis = Analysis(survey, next((group for group in groups(survey) if definition in group), callers))
    spans = {
        node: outcomes[0].frame.function.span(node)
        for node, outcomes in analysis.outcomes.items()
        if isinstance(node, Expr)
    }
    around = [node for node, span in spans.items() if span.path == path and span.start <= offset < span.end]
    if not around:
        return None
    node = max(around, key=lambda node: node.end - node.start)
    outcome = min(analysis.outcomes[node], key=lambda outcome: (outcome.term.likely, outcome.term.proven))
    proven, likely = outcome.term.proven, outcome.term.likely
    if likely == BLOCK:
        summary = (
            "The same across the block."
            if proven == BLOCK
            else "Not known to differ between threads: it depends on code or callers that are not in view."
        )
        return Uniformity(spans[node], summary)
    if likely >= WARP:
        summary = "The same across each warp, but differs between warps" + (
            "." if proven >= WARP else ", if the block is whole warps wide."
        )
    else:
        summary = (
            "Differs between the lanes of a warp." if likely == 1 else f"The same only within groups of {likely} lanes."
        )
    return Uniformity(spans[node], summary, tuple(Note(*cause) for cause in condition_causes(outcome.frame, node)))


def kernels(survey: Survey, path: Path) -> list[Kernel]:
    found = []
    for definition in survey.definitions:
        if definition.unit.path == path and definition.head and definition.head.is_kernel:
            try:
                found.append(_kernel(survey, definition))
            except Unreadable:
                continue  # `check` reports it as skipped
    return found


def _whole(extents: Extents) -> tuple[int, int, int] | None:
    x, y, z = extents
    return (x, y, z) if x and y and z else None


def _kernel(survey: Survey, definition: Declaration) -> Kernel:
    function = survey.project.function(definition, signature_only=True)
    text = function.expansion.text
    parameters = [
        (" ".join((text[p.start : p.name_start] + text[p.name_start + len(p.name) : p.declarator_end]).split()), p.name)
        for p in function.parameters
    ]
    launches = [
        LaunchSite(
            each.span, _whole(each.grid), _whole(each.block), each.shared_bytes, each.template_arguments, each.arguments
        )
        for each in launches_of(survey, definition)
        if each.is_plain
    ]
    reached = survey.reached_from(definition)
    macros = [macro.span for each in reached for macro in survey.macros[each] if macro.span]
    name = "::".join((*definition.namespaces, function.name))
    return Kernel(
        name,
        definition.span,
        tuple(function.template_parameters),
        tuple(parameters),
        tuple(launches),
        tuple(dict.fromkeys([*(d.span for d in reached), *macros])),
    )
