"""Applies repairs round by round to the files in memory, and keeps only what passes its own check.

A round analyses the current text and plans the earliest phase that has work. The last round finds nothing to do, and
is the check. A function whose repair fails is set aside with all that changed with it, and the rest starts over.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from resync.analysis.program import Analysis, groups
from resync.engine.finding import Found, find, plan, skipped_in
from resync.engine.inputs import Inputs
from resync.engine.results import Finding, Refusal, Repairs
from resync.engine.transactions import Partition, transactions
from resync.engine.workers import map_in_order
from resync.model.project import Identity
from resync.model.survey import Survey
from resync.rewrite.faults import Rule
from resync.rewrite.plan import History
from resync.source import Edit, apply_edits
from resync.syntax.outline import Declaration

MAX_ROUNDS = 30

Tally = Counter[tuple[Identity, str]]


@dataclass
class Step:
    """One round's outcome for one group."""

    members: list[Identity]
    edits: dict[Identity, list[Edit]] = field(default_factory=dict)
    links: list[tuple[Identity, Identity]] = field(default_factory=list)
    failures: dict[Identity, str] = field(default_factory=dict)
    tally: Tally = field(default_factory=Counter)
    messages: dict[tuple[Identity, str], str] = field(default_factory=dict)
    history: History = field(default_factory=History)
    phases: dict[tuple[Identity, str], int] = field(default_factory=dict)  # of what is due
    phase: int = -1  # the one that was planned
    is_last: bool = True


class Repairer:
    def __init__(
        self, survey: Survey, inputs: Inputs, rules: Sequence[Rule], wanted: dict[Finding, list[Identity]]
    ) -> None:
        self.original, self.rules, self.wanted = survey, rules, wanted
        self.inputs = replace(inputs, progress=lambda done, total: None)
        self.refused: dict[tuple[Identity, str], str] = {}
        self.goals = {
            (home, f.rule): bool(f.fix and f.fix.applicability == "unsafe")
            for f, homes in wanted.items()
            for home in homes
        }
        self.before: Tally = Counter()
        self.history = History()
        self.partition = Partition()
        self.touched: set[Identity] = set()

    def run(self) -> Repairs:
        while True:
            final, failures = self.attempt()
            if not failures:
                break
            self.set_aside(failures)
        done = {f: homes for f, homes in self.wanted.items() if all((home, f.rule) in self.goals for home in homes)}
        refusals = [
            Refusal(f, next(self.refused[home, f.rule] for home in homes if (home, f.rule) in self.refused))
            for f, homes in self.wanted.items()
            if f not in done
        ]
        return Repairs(transactions(self.original.project, final.project, self.partition, done, self.inputs), refusals)

    def set_aside(self, failures: dict[Identity, str]) -> None:
        """Give up as little as may help: first the function's own goals, and only if it has none, those that led to it."""
        goals = dict(self.goals)
        for home, reason in failures.items():
            related = [goal for goal in goals if self.partition.find(goal[0]) == self.partition.find(home)]
            own = [goal for goal in related if goal[0] == home]
            for goal in [g for g in own if self.phases.get(g) == self.failed_phase.get(home)] or own or related:
                self.refused[goal] = reason
                self.goals.pop(goal, None)
        if goals == self.goals:
            self.refused |= dict.fromkeys(goals, next(iter(failures.values())))
            self.goals = {}

    def attempt(self) -> tuple[Survey, dict[Identity, str]]:
        survey, texts = self.original, dict[Path, bytes]()
        self.history, self.partition, self.before = History(), Partition(), Counter()
        self.touched = set()
        self.phases: dict[tuple[Identity, str], int] = {}
        self.failed_phase: dict[Identity, int] = {}
        known: set[Identity] = set()
        pending = {home for home, _ in self.goals}
        failures: dict[Identity, str] = {}
        for number in range(MAX_ROUNDS):
            project = survey.project
            chosen = [group for group in groups(survey) if not pending.isdisjoint(map(project.identity, group))]
            self.known = known
            steps = list(map_in_order(lambda group: self.step(survey, group), chosen, self.inputs))  # noqa: B023
            pending, edits = set(), list[Edit]()
            spans = {identity: declaration.span for declaration, identity in project.identities.items()}
            for step in steps:
                self.before += Counter({key: count for key, count in step.tally.items() if key[0] not in known})
                self.phases |= step.phases
                self.failed_phase |= dict.fromkeys(step.failures, step.phase)
                self.history.unexited |= step.history.unexited
                self.history.gated |= step.history.gated
                for a, b in step.links:
                    self.partition.join(a, b)
                failures |= step.failures or (self.verdict(step) if step.is_last else {})
                if not step.failures and not step.is_last:
                    pending.update(step.members)
                    self.touched.update(step.edits)
                    for home, own in step.edits.items():
                        edits += own
                        for edit in (
                            edit
                            for edit in own
                            if not spans[home].start <= edit.start <= spans[home].end or edit.path != home[0]
                        ):
                            self.partition.join(
                                home,
                                next(
                                    site
                                    for site, span in project.sites(edit.path)
                                    if span.start <= edit.start <= span.end
                                ),
                            )
            known |= {member for step in steps for member in step.members}
            if not pending:
                return survey, failures
            try:
                for path in {edit.path for edit in edits}:
                    texts[path] = apply_edits(project.source(path).data, (edit for edit in edits if edit.path == path))
            except ValueError:
                return survey, failures | _clashing(steps)
            survey = Survey(project.with_texts(texts))
            for path in texts:
                if len(survey.project.sites(path)) != len(project.sites(path)):
                    return survey, failures | {
                        home: "its rewrite would not parse" for home in self.touched if home[0] == path
                    }
        return survey, failures | dict.fromkeys(pending & self.touched, "its repair does not settle")

    def is_due(self, found: Found, tally: Tally) -> bool:
        """It was asked for, or it is a consequence of what was."""
        fault, key = found.fault, (found.home, found.rule)
        if not fault.intent:
            return False
        if fault.is_internal:
            return True
        if key in self.goals:
            return found.is_enabled and (self.goals[key] or not fault.obstacle)
        return (
            not fault.obstacle
            and found.home in self.known
            and tally[key] > self.before[key]
            and key not in self.refused
        )

    def step(self, survey: Survey, group: list[Declaration]) -> Step:
        analysis, identity = Analysis(survey, group), survey.project.identity
        history = History(set(self.history.unexited), dict(self.history.gated))
        found = find(analysis, self.rules, self.inputs, history)
        step = Step([identity(d) for d in (*group, *analysis.entered)], history=history)
        for each in found:
            if not each.fault.is_internal:
                step.tally[each.home, each.rule] += 1
                step.messages[each.home, each.rule] = each.fault.obstacle or each.fault.message
        for skipped, home in skipped_in(analysis):
            step.tally[home, ""] += 1
            step.messages[home, ""] = skipped.reason
        due = [each for each in found if self.is_due(each, step.tally)]
        step.phases = {(each.home, each.rule): each.fault.intent.phase for each in due if each.fault.intent}
        # A fault in one function may be the consequence of a change in any on the way to it.
        for each in found:
            if each in due or step.tally[each.home, each.rule] > self.before[each.home, each.rule]:
                callers = [identity(frame.function.declaration) for frame in each.fault.frame.chain()]
                if (each.home, each.rule) not in self.goals:
                    step.links += [(each.home, caller) for caller in callers if caller in self.touched]
        if not due:
            return step
        step.phase, step.is_last = min(step.phases.values()), False
        planner = plan(
            analysis, history, (intent for each in due if (intent := each.fault.intent) and intent.phase == step.phase)
        )
        step.failures = {identity(function.declaration): reason for function, reason in planner.obstacles.items()}
        step.edits = {identity(function.declaration): edits for function, edits in planner.edits().items()}
        step.links += [
            (identity(a.declaration), identity(b.declaration)) for a, others in planner.needs.items() for b in others
        ]
        if not step.edits and not step.failures:
            step.failures = {
                each.home: "no change settles it" for each in due if step.phases[each.home, each.rule] == step.phase
            }
        return step

    def verdict(self, step: Step) -> dict[Identity, str]:
        worse = [key for key, count in step.tally.items() if count > self.before[key]]
        return {home: f"the result would have a new problem: {step.messages[home, rule]}" for home, rule in worse}


def _clashing(steps: Iterable[Step]) -> dict[Identity, str]:
    """The functions that want different things of one macro."""
    edits = sorted((edit, home) for step in steps for home, own in step.edits.items() for edit in own)
    pairs = [
        (a, b)
        for a, b in zip(edits, edits[1:], strict=False)
        if a[0] != b[0] and a[0].path == b[0].path and b[0].start < a[0].end
    ]
    return {home: "its change overlaps another" for pair in pairs for _, home in pair}
