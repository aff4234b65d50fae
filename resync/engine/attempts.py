"""Applies repairs round by round to the files in memory.

A round analyses the current text and plans the earliest phase that has work. The last round finds nothing to do, and is
the check. Then the next build gets its rounds, on the same text, until all are content with it. A batch of functions
that fails drops out, and the others go on.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from resync.engine.batches import Tiling
from resync.engine.host_code import calls_the_host_lacks, names_the_host_loses
from resync.engine.steps import Goal, Step
from resync.engine.tracks import Texts, Track, run_rounds
from resync.model.partition import Partition
from resync.model.project import Identity, Project
from resync.rewrite.text.draft import Reason
from resync.semantics.escape import is_only_called
from resync.source import Edit, Span, apply_edits
from resync.syntax.lexing import comments
from resync.syntax.vocabulary import PENDING_MASK

MAX_ROUNDS = 30


class ChangedTile(NamedTuple):
    tile: Identity
    span: Span  # in the original
    text: bytes


class Attempt:
    def __init__(self, tracks: list[Track], together: Partition[Identity]) -> None:
        """The tracks share one history, and one set of touched functions."""
        self.tracks, self.progress = tracks, tracks[0].progress
        for track in tracks:
            track.siblings = [each for each in tracks if each is not track]
        self.together = together  # analysed as one, and started over as one
        self.linked = Partition[Identity]()  # changed for each other's sake
        self.texts: dict[Path, bytes] = {}
        self.failures: dict[Identity, str] = {}
        self.blamed: dict[Identity, set[Identity]] = {}  # for a failure, the changed functions on the way to it
        self.suspects: set[Goal] = set()  # planned in a round that failed
        self.planned: set[Goal] = set()  # in any round
        self.cured: set[Goal] = set()  # some round found fewer of them than there had been
        self.interrupted: set[Identity] = set()  # unfinished, through no fault of their own

    def run(self) -> None:
        rounds = Counter[Track]()
        while waiting := [each for each in self.tracks if each.pending]:
            self.progress.history.masked.clear()  # a mask that is right for one build may be mended for another
            track, steps = self.round(waiting[:1] if waiting[0] is self.tracks[0] else waiting)
            while steps:
                rounds[track] += 1
                if rounds[track] > MAX_ROUNDS:
                    self.failures |= {
                        home: "each change calls for another; repair this function by hand"
                        for step in steps
                        for home in step.edits
                    }
                elif not self.apply(track, steps):
                    self.interrupted = set[Identity]().union(*(each.pending for each in self.tracks))
                    return
                _, steps = self.round([track])

    def round(self, tracks: list[Track]) -> tuple[Track, list[Step]]:
        """Up to the first build that is not content with the text."""
        failed = set(self.failures)
        with closing(run_rounds([each.next_round(self.texts, self.together, failed) for each in tracks])) as results:
            for track, steps in results:
                if (going := self.take_in(track, steps)) or self.failures.keys() != failed:
                    break
        return track, going

    def take_in(self, track: Track, steps: list[Step]) -> list[Step]:
        """Gives the steps that have edits to apply. Their batches are pending in every build."""
        progress = track.progress
        for step in steps:
            progress.learn(step, is_of_original=not self.texts)
            progress.at_stake |= step.wider
            for first, second in step.links:
                self.linked.join(first, [second])
            failures = step.failures if step.planned else progress.verdict(step)
            self.together.join(step.members[0], [*failures, *step.edits, *step.wider])
            self.failures |= {home: self.in_original(reason) for home, reason in failures.items()}
            self.blamed |= {home: {second for first, second in step.links if first == home} for home in failures}
            self.planned |= step.planned
            self.cured |= progress.cured(step)
            self.suspects |= step.planned if failures else set()
        for step in steps:
            progress.known.update(step.members)
        going, track.pending = [step for step in steps if (step.edits or step.wider) and not step.failures], set()
        for each in self.tracks:
            each.pending.update(step.members[0] for step in going)
        return going

    def in_original(self, reason: str) -> str:
        """Its place is in the text that earlier rounds have left, whose lines the user has never seen."""
        if isinstance(reason, Reason) and reason.place and reason.place.path in self.texts:
            path = reason.place.path
            old = self.tracks[0].original.project.source(path).data
            moved = Reason(reason)
            moved.place = _same_line(reason.place, self.texts[path], old)
            return moved
        return reason

    def tiling(self, path: Path, texts: Texts) -> Tiling:
        """By the first build, in which the code of the others lies in the gaps."""
        return Tiling(self.tracks[0].reading(texts).project, path)

    def apply(self, track: Track, steps: list[Step]) -> bool:
        project, by_path = track.reading(self.texts).project, defaultdict[Path, list[tuple[Edit, Identity]]](list)
        tiling = cache(partial(self.tiling, texts=self.texts))
        for step in steps:
            self.progress.history.update(step.news)
            self.progress.touched.update(step.edits)
            self.progress.at_stake.update(step.edits)
            for home, edits in step.edits.items():
                tiles = {tile for edit in edits for tile in tiling(edit.path).under(edit.start, edit.end)}
                self.linked.join(home, tiles)
                self.together.join(home, tiles)
                for edit in edits:
                    by_path[edit.path].append((edit, home))
        if clashing := {home for edits in by_path.values() for home in _clashing(edits)}:
            self.failures |= dict.fromkeys(
                clashing, "two functions need different changes to one macro; write the macro out in one"
            )
            return False
        texts = self.texts | {
            path: apply_edits(project.source(path).data, (edit for edit, _ in own)) for path, own in by_path.items()
        }
        after = track.reading(texts).project
        broken = [
            path
            for path in by_path
            if len(tiling(path).tiles) != len(self.tiling(path, texts).tiles)
            or _outline(project, path) != _outline(after, path)
        ]
        if broken:
            self.failures |= {
                home: "a macro or an `#if` would break the rewritten code; write it out"
                for path in broken
                for _, home in by_path[path]
            }
            return False
        if lacking := dict(calls_the_host_lacks(project, after, {home for step in steps for home in step.edits})):
            self.failures |= lacking
            return False
        self.texts = texts
        return True

    def changes(self) -> list[ChangedTile]:
        """Each tile that has changed. A flaw in its new text is a failure."""
        found, spoilt, original = [], self.spoilt(), self.tracks[0].original.project
        for path, text in sorted(self.texts.items()):
            data, old = original.source(path).data, Tiling(original, path)
            for inner, outer in old.nested:
                if inner in self.progress.touched:
                    self.linked.join(outer, [inner])
            for (tile, was), (_, now) in zip(old.tiles, self.tiling(path, self.texts).tiles, strict=True):
                before, after = data[was.start : was.end], text[now.start : now.end]
                if before != after:
                    found.append(ChangedTile(tile, was, after))
                    flaw = _flaw(before.decode("latin-1"), after.decode("latin-1"))
                    if flaw and self.together.find(tile) not in spoilt:
                        self.failures[tile] = flaw
        if finished := {each for each in self.progress.touched if self.together.find(each) not in spoilt}:
            first = self.tracks[0]
            self.failures |= dict(names_the_host_loses(first.original, first.reading(self.texts), self.texts, finished))
            self.failures |= dict(self.pointed_at(finished))
        return found

    def pointed_at(self, finished: set[Identity]) -> Iterator[tuple[Identity, str]]:
        """The helpers with a new parameter whose address another build takes."""
        edited = self.tracks[0].reading(self.texts).project
        longer = {
            home
            for each, home in edited.identities.items()
            if home in finished and each.head and edited.is_added(each, each.head.accepted - 1)
        }
        for other in (track.original for track in self.tracks[1:] if longer):
            for each, home in other.project.identities.items():
                if home in longer and not is_only_called(other.survey, each):
                    yield home, f"another build takes the address of `{each.name}`; give it the parameter by hand"

    def freed(self) -> set[Goal]:
        """The fixes that nobody asked for, as they were not safe until others had been made."""
        unasked = self.planned.difference(self.progress.goals)
        return {goal for goal in unasked if any(goal in each.progress.blocked for each in self.tracks)}

    def spoilt(self) -> set[Identity]:
        """The leaders of the batches that have to start over."""
        return set(map(self.together.find, (*self.failures, *self.interrupted)))


def _same_line(place: Span, new: bytes, old: bytes) -> Span | None:
    """The line of the old text that reads like the one in which a place starts, and is nearest to it."""
    line = new[new.rfind(b"\n", 0, place.start) + 1 :].partition(b"\n")[0].strip()
    starts = [match.start() for match in re.finditer(re.escape(line), old)] if line else []
    start = min(starts, key=lambda each: abs(each - place.start), default=None)
    return None if start is None else Span(place.path, start, start + len(line))


def _outline(project: Project, path: Path) -> list[Identity]:
    return [identity for identity, _ in project.sites(path)]


def _flaw(before: str, after: str) -> str | None:
    if PENDING_MASK in after:
        return "nothing says which lanes would reach a new `__syncwarp`; add it by hand"
    if any(line not in after for line in _comment_lines(before) - _comment_lines(after)):
        return "the rewrite would lose a comment; move the comment out of the statement"
    return None


def _comment_lines(text: str) -> set[str]:
    return {line.strip(" \t\r\\") for comment in comments(text) for line in comment[0].split("\n")}


def _clashing(edits: list[tuple[Edit, Identity]]) -> Iterator[Identity]:
    """The functions that want different things of one macro."""
    for (first, mine), (second, theirs) in pairwise(sorted(edits)):
        if first != second and second.start < first.end:
            yield from (mine, theirs)
