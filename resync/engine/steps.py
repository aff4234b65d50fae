"""One round of a repair for one batch of functions. It may run in a worker, so what it gives is plain data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from resync.analysis.program import Analysis
from resync.engine.analyses import analysis_of
from resync.engine.batches import bearing_on
from resync.engine.finding import Found, find, plan, skipped_in
from resync.engine.inputs import Inputs
from resync.engine.obligations import MaskKey, Masks, Obligation, open_barriers, open_hazards
from resync.engine.wellformed import Callees, callees_of, flaws_in, outside_names, redirected_calls
from resync.model.project import Identity
from resync.rewrite.faults import Rule
from resync.rewrite.masks import GiveMask
from resync.rewrite.plan import History, Intent, Phase
from resync.semantics.program import Semantics
from resync.source import Edit
from resync.syntax.outline import Declaration

Goal = tuple[Identity, str]  # a function, and the name of a rule or of another kind of problem

_RENAME = "give the functions that it may mean different names"


@dataclass(eq=False, repr=False)
class Step:
    members: list[Identity]
    problems: Counter[Goal] = field(default_factory=Counter)
    messages: dict[Goal, str] = field(default_factory=dict)
    blocked: set[Goal] = field(default_factory=set)  # the findings of which none has a safe fix
    planned: set[Goal] = field(default_factory=set)  # empty once nothing is left to do
    edits: dict[Identity, list[Edit]] = field(default_factory=dict)
    links: list[tuple[Identity, Identity]] = field(default_factory=list)
    failures: dict[Identity, str] = field(default_factory=dict)
    news: History = field(default_factory=History)
    unproved: Counter[MaskKey] = field(default_factory=Counter)
    callees: dict[Identity, Callees] = field(default_factory=dict)  # of the functions that its edits may bear on
    wider: set[Identity] = field(default_factory=set)  # its plan is void, as it would change these unseen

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
    unproved: Counter[MaskKey] = field(default_factory=Counter)  # and its masks that were not proved right
    callees: dict[Identity, Callees] = field(default_factory=dict)  # and what it called
    blocked: set[Goal] = field(default_factory=set)  # and its findings with no safe fix
    known: set[Identity] = field(default_factory=set)
    touched: set[Identity] = field(default_factory=set)
    at_stake: set[Identity] = field(default_factory=set)  # the functions that may change, whose callers are analysed
    reshaped: set[Identity] = field(default_factory=set)  # those of them whose repair does more than respell calls

    def step(self, semantics: Semantics, batch: list[Declaration]) -> Step:
        return self.step_in(analysis_of(semantics, batch))

    def step_in(self, analysis: Analysis) -> Step:
        batch, identity = analysis.group, analysis.project.identity
        only_respells = self.reshaped.isdisjoint(map(identity, batch))
        rules = [rule for rule in self.rules if not (only_respells and rule.family in ("race", "barrier"))]
        found = find(analysis, rules, self.inputs, self.history)
        step = Step([identity(definition) for definition in (*batch, *analysis.entered, *analysis.proof.entered)])
        for each in found:
            step.count((each.home, each.rule), each.fault.message)
        step.blocked = step.problems.keys() - {(each.home, each.rule) for each in found if each.fault.has_safe_fix}
        _count_flaws(analysis, step)
        due = list(self.due_faults(found, step))
        # The search for doubts is dear, and most of them go with the findings that are still to be repaired.
        is_early = any(intent.phase <= Phase.LOCK_STEP for _, intent in due)
        hazards = [] if is_early else list(open_hazards(analysis, self.history))
        due += self.due_obligations(analysis.proof, found, hazards, step)
        if due:
            phase = min(intent.phase for _, intent in due)
            step.planned = {goal for goal, intent in due if intent.phase == phase}
            self.plan(analysis, [intent for _, intent in due if intent.phase == phase], step)
        else:
            self.check_calls(analysis, step)
        return step

    def learn(self, step: Step, is_of_original: bool = False) -> None:
        """Take what a step shows of a function for its state before the repair, unless that is known."""
        known = set() if is_of_original else self.known
        for goal, count in step.problems.items():
            if goal[0] not in known:
                self.before[goal] = max(self.before[goal], count)
        self.blocked.update(goal for goal in step.blocked if goal[0] not in known)
        self.unproved |= Counter({key: count for key, count in step.unproved.items() if key[0] not in known})
        self.callees = step.callees | self.callees

    def due_faults(self, found: list[Found], step: Step) -> Iterator[tuple[Goal, Intent]]:
        for each in found:
            goal, project = (each.home, each.rule), each.fault.frame.instance.view.project
            if each.fault.intent and self.is_due(each, step):
                yield goal, each.fault.intent
            if self.is_new(goal, step):  # it may be the consequence of a change in any function on the way to it
                callers = (project.identity(frame.function.declaration) for frame in each.fault.frame.chain())
                step.links += [(each.home, caller) for caller in callers if caller in self.touched]

    def due_obligations(
        self, proof: Analysis, found: list[Found], hazards: list[Obligation], step: Step
    ) -> Iterator[tuple[Goal, Intent]]:
        masks, history = Masks(proof), self.history
        step.unproved = masks.counts
        first_seen = Counter({key: count for key, count in masks.counts.items() if key[0] not in self.known})
        faults = {each.fault.node: each for each in found}
        owed = (
            *open_barriers(proof, history),
            *hazards,
            *masks.open(history, self.unproved | first_seen),
        )
        for each in owed:
            goal, fault = (proof.project.identity(each.frame.function.declaration), "proof"), faults.get(each.node)
            step.count(goal, (fault and fault.fault.obstacle) or each.message)
            step.links += [(goal[0], other) for other in each.owed_by if other in self.touched]
            # A rule knows better what is wrong with a call, and whether that can be repaired.
            intent = fault.fault.intent if fault and isinstance(each.intent, GiveMask) else each.intent
            if intent:
                yield goal, intent

    def check_calls(self, analysis: Analysis, step: Step) -> None:
        for definition in analysis.group:
            home = analysis.project.identity(definition)
            if home in self.callees and definition not in analysis.unread:
                for name in redirected_calls(definition, self.callees[home], callees_of(analysis, definition)):
                    step.count((home, "calls"), f"{name} would mean something else in `{definition.name}`; {_RENAME}")
                    step.links += [
                        (home, other)
                        for named in self.callees[home].values()
                        for other in named
                        if other in self.touched
                    ]

    def is_new(self, goal: Goal, step: Step) -> bool:
        return goal[0] in self.known and step.problems[goal] > self.before[goal]

    def is_due(self, found: Found, step: Step) -> bool:
        """It was asked for, or it is a consequence of what was. So is a fix whose obstacle the others have removed."""
        fault, goal = found.fault, (found.home, found.rule)
        if goal in self.goals:
            return found.is_enabled and (self.goals[goal] or not fault.obstacle)
        is_freed = found.is_enabled and goal in self.blocked and bool(self.touched)
        return not fault.obstacle and (is_freed or self.is_new(goal, step)) and goal not in self.refused

    def plan(self, analysis: Analysis, intents: list[Intent], step: Step) -> None:
        planner, identity = plan(analysis, self.history, intents), analysis.project.identity
        involved = {*planner.drafts, *planner.obstacles, *(other for each in planner.needs.values() for other in each)}
        needed = bearing_on(analysis.survey, {function.declaration for function in involved})
        if not needed.issubset(analysis.group) and (wider := set(map(identity, needed)) - self.at_stake):
            step.wider = wider
            return
        step.failures = {identity(function.declaration): reason for function, reason in planner.obstacles.items()}
        step.edits = {identity(function.declaration): edits for function, edits in planner.edits().items()}
        for function, others in planner.needs.items():
            step.links += [(identity(function.declaration), identity(other.declaration)) for other in others]
        self.note_callees(analysis, [function.declaration for function in planner.edits()], step)
        if not planner.preparations:
            step.news = planner.news
        if not step.edits and not step.failures:
            step.failures = {
                home: "nothing here can be moved or given a mask; repair this function by hand"
                for home, _ in step.planned
            }

    def first_look(self, semantics: Semantics, batch: list[Declaration]) -> Step:
        analysis = analysis_of(semantics, batch)
        step = self.step_in(analysis)
        self.note_callees(analysis, [each for each in batch if semantics.project.identity(each) in self.touched], step)
        return step

    def note_callees(self, analysis: Analysis, edited: list[Declaration], step: Step) -> None:
        for definition in {*edited, *(caller for each in edited for caller in analysis.survey.callers(each))}:
            home = analysis.project.identity(definition)
            if home not in self.callees and definition in analysis.group and definition not in analysis.unread:
                step.callees[home] = callees_of(analysis, definition)

    def cured(self, step: Step) -> set[Goal]:
        members = set(step.members)
        return {goal for goal in self.goals if goal[0] in members and step.problems[goal] < self.before[goal]}

    def verdict(self, step: Step) -> dict[Identity, str]:
        worse = [goal for goal in step.problems if self.is_new(goal, step)]
        return {goal[0]: f"the fix would leave a problem: {step.messages[goal]}" for goal in worse}


def _count_flaws(analysis: Analysis, step: Step) -> None:
    """What cannot be read, or would not compile."""
    project = analysis.project
    for skipped, home in (*skipped_in(analysis), *skipped_in(analysis.proof)):
        step.count((home, "skipped"), skipped.reason)
    for function in (project.function(each) for each in analysis.group if each not in analysis.unread):
        home = project.identity(function.declaration)
        for flaw in flaws_in(project, function):
            step.count((home, "form"), flaw)
        for name in outside_names(project, function):
            step.count((home, f"`{name}`"), f"some builds would not declare `{name}`; declare it ahead of its `#if`")
