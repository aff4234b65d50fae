"""Answers about a file, other than findings."""

from __future__ import annotations

from pathlib import Path

from resync.analysis.divergence.causes import condition_causes
from resync.analysis.launch.launches import Extents, launches_of
from resync.analysis.program import Analysis
from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.terms import BLOCK
from resync.engine.results import Kernel, LaunchSite, Note, Uniformity
from resync.model.nodes import Expr
from resync.model.survey import may_run_on_device
from resync.semantics.program import Semantics
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration


def uniformity_at(semantics: Semantics, path: Path, offset: int) -> Uniformity | None:
    survey = semantics.survey
    definition = next((d for d in survey.definitions if d.unit.path == path and d.start <= offset < d.end), None)
    if not definition or not may_run_on_device(definition):
        return None
    callers = [d for d in survey.with_callers({definition}) if may_run_on_device(d)]
    analysis = Analysis(semantics, next((group for group in survey.groups() if definition in group), callers))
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
    likely = outcome.term.likely
    notes = tuple(Note(*cause) for cause in condition_causes(outcome.frame, node)) if likely < BLOCK else ()
    return Uniformity(spans[node], _summary(analysis.proven(node), likely), notes)


def _summary(proven: int, likely: int) -> str:
    if proven == BLOCK:
        return "The same across the block."
    if likely == BLOCK:
        return "Not known to differ between threads: it depends on code or callers that are not in view."
    if likely >= WARP:
        proviso = "" if proven >= WARP else ", if the block is whole warps wide"
        return f"The same across each warp, but differs between warps{proviso}."
    return "Differs between the lanes of a warp." if likely == 1 else f"The same only within groups of {likely} lanes."


def kernels(semantics: Semantics, path: Path) -> list[Kernel]:
    found = []
    for definition in semantics.survey.definitions:
        if definition.unit.path == path and definition.head and definition.head.is_kernel:
            try:
                found.append(_kernel(semantics, definition))
            except Unreadable:
                continue  # `check` reports it as skipped
    return found


def _whole(extents: Extents) -> tuple[int, int, int] | None:
    x, y, z = extents
    return (x, y, z) if x and y and z else None


def _kernel(semantics: Semantics, definition: Declaration) -> Kernel:
    survey = semantics.survey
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
        for each in launches_of(semantics, definition)
        if each.is_plain
    ]
    reached = survey.reached_from(definition)
    macros = [macro.span for each in reached for macro in each.macros if macro.span]
    name = "::".join((*definition.namespaces, function.name))
    return Kernel(
        name,
        definition.span,
        tuple(each.name for each in function.head.template_parameters),
        tuple(parameters),
        tuple(dict.fromkeys(launches)),
        tuple(dict.fromkeys([*(d.span for d in reached), *macros])),
    )
