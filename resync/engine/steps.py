"""One round of a repair for one batch of functions. It may run in a worker, so what it gives is plain data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from resync.analysis.program import Analysis
from resync.engine.finding import Found, find, plan, skipped_in
from resync.engine.inputs import Inputs
from resync.model.nodes import Block, Call, Declare, If, Jump, Label
from resync.model.project import Identity
from resync.model.survey import Survey
from resync.rewrite.faults import Rule
from resync.rewrite.plan import History, Intent
from resync.source import Edit
from resync.syntax.outline import Declaration
from resync.syntax.vocabulary import BARRIERS

Goal = tuple[Identity, str]  # a function, and the name of a rule or of another kind of problem


@dataclass(eq=False, repr=False)
class Step:
    members: list[Identity]
    problems: Counter[Goal] = field(default_factory=Counter)
    messages: dict[Goal, str] = field(default_factory=dict)
    planned: set[Goal] = field(default_factory=set)  # empty once nothing is left to do
    edits: dict[Identity, list[Edit]] = field(default_factory=dict)
    links: list[tuple[Identity, Identity]] = field(default_factory=list)
    failures: dict[Identity, str] = field(default_factory=dict)
    news: History = field(default_factory=History)

    def count(self, goal: Goal, message: str) -> None:
        self.problems[goal] += 1
        self.messages[goal] = message


@dataclass(eq=False, repr=False)
class Progress:
    """What a round needs to know of those before it."""

    rules: Sequence[Rule]
    inputs: Inputs
    goals: dict[Goal, bool]  # whether an unsafe fix was asked for
    refused: dict[Goal, str]
    history: History = field(default_factory=History)
    before: Counter[Goal] = field(default_factory=Counter)  # the problems of each function when it was first seen
    known: set[Identity] = field(default_factory=set)
    touched: set[Identity] = field(default_factory=set)

    def step(self, survey: Survey, batch: list[Declaration]) -> Step:
        analysis, identity = Analysis(survey, batch), survey.project.identity
        found = find(analysis, self.rules, self.inputs, self.history)
        step = Step([identity(definition) for definition in (*batch, *analysis.entered)])
        for each in found:
            if not each.fault.is_internal:
                step.count((each.home, each.rule), each.fault.obstacle or each.fault.message)
        for skipped, home in skipped_in(analysis):
            step.count((home, "skipped"), skipped.reason)
        for home, name in _bypassed_initializers(analysis, batch):
            step.count((home, "bypassed"), f"a `goto` would pass the initialization of `{name}`")
        for definition in batch:
            if identity(definition) in self.history.gated and _turns_idle_threads_away(analysis, definition):
                step.count((identity(definition), "gated"), f"idle threads would skip a barrier in `{definition.name}`")
        due = []
        for each in found:
            is_due = self.is_due(each, step)
            if is_due and each.fault.intent:
                due.append((each, each.fault.intent))
            # A fault in one function may be the consequence of a change in any on the way to it.
            if self.is_new((each.home, each.rule), step) or (is_due and each.fault.is_internal):
                callers = (identity(frame.function.declaration) for frame in each.fault.frame.chain())
                step.links += [(each.home, caller) for caller in callers if caller in self.touched]
        if due:
            phase = min(intent.phase for _, intent in due)
            step.planned = {(each.home, each.rule) for each, intent in due if intent.phase == phase}
            self.plan(analysis, [intent for _, intent in due if intent.phase == phase], step)
        return step

    def is_new(self, goal: Goal, step: Step) -> bool:
        return goal[0] in self.known and step.problems[goal] > self.before[goal]

    def is_due(self, found: Found, step: Step) -> bool:
        """It was asked for, or it is a consequence of what was."""
        fault, goal = found.fault, (found.home, found.rule)
        if fault.is_internal:
            return True
        if goal in self.goals:
            return found.is_enabled and (self.goals[goal] or not fault.obstacle)
        return not fault.obstacle and self.is_new(goal, step) and goal not in self.refused

    def plan(self, analysis: Analysis, intents: list[Intent], step: Step) -> None:
        planner, identity = plan(analysis, self.history, intents), analysis.project.identity
        step.failures = {identity(function.declaration): reason for function, reason in planner.obstacles.items()}
        step.edits = {identity(function.declaration): edits for function, edits in planner.edits().items()}
        for function, others in planner.needs.items():
            step.links += [(identity(function.declaration), identity(other.declaration)) for other in others]
        if not planner.preparations:
            step.news = planner.news
        if not step.edits and not step.failures:
            step.failures = {home: "no change settles it" for home, _ in step.planned}

    def verdict(self, step: Step) -> dict[Identity, str]:
        worse = [goal for goal in step.problems if self.is_new(goal, step)]
        return {goal[0]: f"the result would have a new problem: {step.messages[goal]}" for goal in worse}


def _turns_idle_threads_away(analysis: Analysis, helper: Declaration) -> bool:
    """It still starts with the `return` that came with its flag, though it holds a barrier."""
    if helper in analysis.unread:
        return False
    function = analysis.project.function(helper)
    first = next(iter(function.body.statements), None)
    if not isinstance(first, If) or not isinstance(first.then, Jump):
        return False
    is_on_flag = function.text(first.condition) == f"!{function.parameters[-1].name}"
    return is_on_flag and any(call.name in BARRIERS for call in function.body.find(Call))


def _bypassed_initializers(analysis: Analysis, batch: list[Declaration]) -> Iterator[tuple[Identity, str]]:
    """C++ forbids these, and the parser does not mind."""
    for definition in batch:
        if "goto" not in analysis.survey.words[definition] or definition in analysis.unread:
            continue
        for jump in analysis.project.function(definition).body.find(Jump):
            label = jump.target
            if isinstance(label, Label) and isinstance(label.parent, Block):
                passed = (s for s in label.parent.statements if jump.start < s.start < label.start)
                for variable in (v for s in passed if isinstance(s, Declare) for v in s.variables if v.value):
                    yield analysis.project.identity(definition), variable.name
