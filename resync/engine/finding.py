"""Runs the rules on one group of functions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from resync.analysis.events import Frame, reaching
from resync.analysis.program import Analysis
from resync.engine.inputs import Inputs
from resync.engine.results import Finding, Fix, Note, Skipped, Threads
from resync.engine.suppressions import is_suppressed
from resync.model.project import Identity, Project
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.plan import History, Intent, Planner
from resync.source import Span

_SOURCES = (".cu", ".cpp", ".cc", ".cxx")
_MOST_EVENTS_TRIED = 20_000  # past so many, an unsafe fix is tried only once it is asked for
_SHOWN_THREADS = 256  # of a block whose size is unknown


@dataclass(eq=False, repr=False)
class Found:
    rule: str
    fault: Fault
    span: Span
    home: Identity  # the function that a repair of it starts in
    is_enabled: bool


def find(analysis: Analysis, rules: Sequence[Rule], inputs: Inputs, history: History) -> list[Found]:
    """One for each rule and node. Where contexts differ, one that stands in the way of the fix wins."""
    project = analysis.project
    found: dict[object, Found] = {}
    for rule in rules:
        for fault in rule.find(analysis, history):
            fault.obstacle = fault.obstacle or _unseen_callers(fault)
            function = fault.intent.function if fault.intent else fault.frame.function
            span = fault.frame.function.span(fault.node)
            key = (rule.name, fault.node)
            known = found.get(key)
            if _is_shown(project, rule, fault) and (not known or _rank(fault) > _rank(known.fault)):
                is_enabled = inputs.policy(span.path).enables(rule.name) and not is_suppressed(project, span, rule.name)
                found[key] = Found(rule.name, fault, span, project.identity(function.declaration), is_enabled)
    return list(found.values())


def _is_shown(project: Project, rule: Rule, fault: Fault) -> bool:
    """It lies in a named file, or one causes it in a header."""
    if rule.family != "barrier" and project.is_hip(fault.frame.chain()[0].function.declaration.unit):
        return False
    causes = () if fault.breaks_build else (cause.span.path for cause in fault.causes)
    return not project.files.isdisjoint((fault.frame.function.declaration.unit.path, *causes))


def _unseen_callers(fault: Fault) -> str | None:
    """That the whole block enters a function with no caller is a fair guess only where other files cannot call it."""
    entry = fault.frame.chain()[0].function
    if not fault.intent or fault.breaks_build or entry.head.is_kernel or entry.declaration.unit.path.suffix in _SOURCES:
        return None
    return (
        f"`{entry.name}` is in a header and has no caller in view, and the fix would hang one that is part of a block"
        "; check its callers, or name their files too"
    )


def _rank(fault: Fault) -> tuple[bool, ...]:
    return not fault.intent, bool(fault.obstacle), fault.severity == "error", bool(fault.causes)


def plan(analysis: Analysis, history: History, intents: Iterable[Intent]) -> Planner:
    planner = Planner(analysis, history)
    by_kind: dict[type[Intent], list[Intent]] = {}
    for intent in intents:
        by_kind.setdefault(type(intent), []).append(intent)
    for kind, alike in by_kind.items():
        kind.plan(planner, alike)
    return planner


def findings_of(analysis: Analysis, found: list[Found]) -> list[tuple[Finding, Identity]]:
    """An unsafe fix is tried as far as its first round. A safe one is later made in full."""
    shown = [each for each in found if each.is_enabled]
    intents = [each.fault.intent for each in shown if each.fault.intent and each.fault.obstacle]
    part = analysis.around({intent.function.declaration for intent in intents}) if intents else analysis
    is_small = not analysis.project.is_vast and sum(len(each.events) for each in part.traces) <= _MOST_EVENTS_TRIED
    phases = {intent.phase for intent in intents if is_small}
    planners = {phase: plan(part, History(), (each for each in intents if each.phase == phase)) for phase in phases}

    def obstacle_to(fault: Fault) -> str | None:
        if not fault.intent or not fault.obstacle or fault.intent.phase not in planners:
            return None
        return planners[fault.intent.phase].obstacle_to(fault.intent.function)

    return [(_finding(analysis, each, obstacle_to(each.fault)), each.home) for each in shown]


def silenced_in(analysis: Analysis, found: list[Found]) -> Iterator[tuple[Finding, Identity]]:
    for each in found:
        if not each.is_enabled and is_suppressed(analysis.project, each.span, each.rule):
            yield Finding(each.rule, each.fault.severity, each.span, "", "", is_silenced=True), each.home


def _assumptions(analysis: Analysis, frame: Frame, has_fix: bool) -> Iterator[str]:
    root = frame.chain()[0]
    entry = root.function.name
    if not root.function.head.is_kernel:
        yield f"`{entry}` has no caller in view, so the whole block is taken to enter it"
    elif has_fix and analysis.launches(root.instance):
        yield f"`{entry}` is taken to have no launch but those in view"
    elif has_fix and root.function.declaration not in analysis.survey.using_rows:
        yield f"`{entry}` has no launch in view and uses only `threadIdx.x`, so its block is taken to be 1D"
    if has_fix and frame.function is not root.function:
        yield f"`{frame.function.name}` is taken to have no caller but those in view"


def _finding(analysis: Analysis, found: Found, obstacle: str | None) -> Finding:
    fault = found.fault
    fix = Fix("unsafe" if fault.obstacle else "safe", fault.title) if fault.intent and not obstacle else None
    notes = tuple(Note(*cause) for cause in dict.fromkeys(fault.causes))
    return Finding(
        found.rule,
        fault.severity,
        found.span,
        fault.message,
        fault.frame.function.name,
        notes,
        fix,
        obstacle or fault.obstacle,
        tuple(_assumptions(analysis, fault.frame, fix is not None)),
        _threads(fault),
    )


def _threads(fault: Fault) -> Threads | None:
    if not fault.event:
        return None
    trace, event = fault.event
    geometry = trace.terms.geometry
    guards = [guard for guard in event.guards if guard.term.likely <= geometry.threads]
    if not guards or not all(guard.term.known and guard.term.exact for guard in guards):
        return None
    threads = reaching(trace.terms, guards).may
    count = geometry.threads if None not in geometry.extents else _SHOWN_THREADS
    return Threads(count, threads & ((1 << count) - 1))


def skipped_in(analysis: Analysis) -> list[tuple[Skipped, Identity]]:
    project, survey = analysis.project, analysis.survey
    return [
        (
            Skipped(Span(d.unit.path, d.start, d.start), f"`{d.head.name}` was not analysed: {reason}"),
            project.identity(d),
        )
        for d, reason in analysis.unread.items()
        if d.head and d.unit.path in project.files and d in survey.relevant
    ]
