"""Applies repairs round by round to the files in memory.

A round analyses the current text and plans the earliest phase that has work. The last round finds nothing to do, and is
the check. A batch of functions that fails drops out, and the others go on.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from resync.engine.batches import Tiling, batches
from resync.engine.steps import Goal, Progress, Step
from resync.engine.workers import map_in_order
from resync.model.partition import Partition
from resync.model.project import Identity
from resync.model.survey import Survey
from resync.semantics.program import Semantics
from resync.source import Edit, Span, apply_edits
from resync.syntax.lexing import comments
from resync.syntax.vocabulary import PENDING_MASK

MAX_ROUNDS = 30


class ChangedTile(NamedTuple):
    tile: Identity
    span: Span  # in the original
    text: bytes


class Attempt:
    def __init__(self, semantics: Semantics, progress: Progress, together: Partition[Identity]) -> None:
        self.original = self.semantics = semantics
        self.progress = progress
        self.together = together  # analysed as one, and started over as one
        self.linked = Partition[Identity]()  # changed for each other's sake
        self.texts: dict[Path, bytes] = {}
        self.failures: dict[Identity, str] = {}
        self.suspects: set[Goal] = set()  # planned in a round that failed
        self.planned: set[Goal] = set()  # in any round
        self.interrupted: set[Identity] = set()  # unfinished, through no fault of their own

    def run(self) -> None:
        pending = {home for home, _ in self.progress.goals}
        for _ in range(MAX_ROUNDS):
            steps = self.round(pending)
            pending = {step.members[0] for step in steps}
            if not steps:
                return
            if not self.apply(steps):
                self.interrupted = pending
                return
        self.failures |= {home: "its repair does not settle" for step in steps for home in step.edits}

    def round(self, pending: set[Identity]) -> list[Step]:
        """The steps that have edits to apply."""
        progress, survey, find = self.progress, self.semantics.survey, self.together.find
        candidates = batches(survey, self.together)
        leaders = set(map(find, pending)) - set(map(find, self.failures))
        chosen = [batch for batch in candidates if find(survey.project.identity(batch[0])) in leaders]
        steps = list(map_in_order(partial(progress.step, self.semantics), chosen, progress.inputs))
        for step in steps:
            progress.learn(step)
            for first, second in step.links:
                self.linked.join(first, [second])
            failures = step.failures if step.planned else progress.verdict(step)
            self.together.join(step.members[0], [*failures, *step.edits])
            self.failures |= failures
            self.planned |= step.planned
            self.suspects |= step.planned if failures else set()
        for step in steps:
            progress.known.update(step.members)
        return [step for step in steps if step.edits and not step.failures]

    def apply(self, steps: list[Step]) -> bool:
        project, by_path = self.semantics.project, defaultdict[Path, list[tuple[Edit, Identity]]](list)
        tiling = cache(partial(Tiling, project))
        for step in steps:
            self.progress.history.update(step.news)
            self.progress.touched.update(step.edits)
            for home, edits in step.edits.items():
                tiles = {tiling(edit.path).at(edit.start) for edit in edits}
                self.linked.join(home, tiles)
                self.together.join(home, tiles)
                for edit in edits:
                    by_path[edit.path].append((edit, home))
        if clashing := {home for edits in by_path.values() for home in _clashing(edits)}:
            self.failures |= dict.fromkeys(clashing, "its change overlaps another")
            return False
        texts = {path: apply_edits(project.source(path).data, (e for e, _ in own)) for path, own in by_path.items()}
        survey = Survey(project.with_texts(self.texts | texts))
        if broken := [path for path in texts if len(Tiling(survey.project, path).tiles) != len(tiling(path).tiles)]:
            self.failures |= {home: "its rewrite would not parse" for path in broken for _, home in by_path[path]}
            return False
        self.semantics, self.texts = Semantics(survey), self.texts | texts
        return True

    def changes(self) -> list[ChangedTile]:
        """Each tile that has changed. A flaw in its new text is a failure."""
        found, spoilt = [], self.spoilt()
        for path, text in sorted(self.texts.items()):
            data, old = self.original.project.source(path).data, Tiling(self.original.project, path)
            for inner, outer in old.nested:
                if inner in self.progress.touched:
                    self.linked.join(outer, [inner])
            for (tile, was), (_, now) in zip(old.tiles, Tiling(self.semantics.project, path).tiles, strict=True):
                before, after = data[was.start : was.end], text[now.start : now.end]
                if before != after:
                    found.append(ChangedTile(tile, was, after))
                    flaw = _flaw(before.decode("latin-1"), after.decode("latin-1"))
                    if flaw and self.together.find(tile) not in spoilt:
                        self.failures[tile] = flaw
        return found

    def spoilt(self) -> set[Identity]:
        """The leaders of the batches that have to start over."""
        return set(map(self.together.find, (*self.failures, *self.interrupted)))


def _flaw(before: str, after: str) -> str | None:
    if PENDING_MASK in after:
        return "the mask of a new wait could not be worked out"
    if any(line not in after for line in _comment_lines(before) - _comment_lines(after)):
        return "the rewrite would lose a comment"
    return None


def _comment_lines(text: str) -> set[str]:
    return {line.strip(" \t\r\\") for comment in comments(text) for line in comment[0].split("\n")}


def _clashing(edits: list[tuple[Edit, Identity]]) -> Iterator[Identity]:
    """The functions that want different things of one macro."""
    for (first, mine), (second, theirs) in pairwise(sorted(edits)):
        if first != second and second.start < first.end:
            yield from (mine, theirs)
