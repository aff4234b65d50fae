"""One build, as a repair goes on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from resync.engine.batches import batches, bearing_on
from resync.engine.inputs import Inputs
from resync.engine.steps import Progress, Step
from resync.engine.workers import map_in_order, size_of
from resync.model.partition import Partition
from resync.model.project import Identity
from resync.model.survey import Survey, is_called_unnamed
from resync.rewrite.plan import History
from resync.semantics.program import Semantics
from resync.syntax.outline import Declaration

Texts = Mapping[Path, bytes]

_COST_OF_PROOF = 3  # against a search for faults in the same code
_MOST = 0.75  # of a batch. To analyse the rest too costs less than to lose the analysis that the findings came from.


class Track:
    def __init__(self, original: Semantics, progress: Progress, affected: set[Identity] | None = None) -> None:
        """`affected` has the functions that differ from those of the first build. Only these can show anything new."""
        self.original, self.progress, self.affected = original, progress, affected
        self.pending = {home for home, _ in progress.goals}
        self.siblings: list[Track] = []
        self._seen: set[Identity] = set()  # the functions whose original text has been analysed in all their contexts
        self._read: tuple[Texts, Semantics] = {}, original

    def reading(self, texts: Texts) -> Semantics:
        if texts != self._read[0]:
            earlier = self._read[1] if self._read[0].keys() <= texts.keys() else self.original
            self._read = texts, Semantics(Survey(earlier.project.with_texts(texts)))
        return self._read[1]

    def next_round(self, texts: Texts, together: Partition[Identity], failed: set[Identity]) -> Round:
        originals = self._chosen(self.original, together, failed)
        if not originals:  # which spares reading a text that may not matter
            return Round(self, self.original, [], [], set())
        identity, semantics = self.original.project.identity, self.reading(texts)
        semantics.other_builds = partial(self._read_elsewhere, texts) if self.siblings else None
        unseen = [batch for batch in originals if texts and not self._seen.issuperset(map(identity, batch))]
        chosen = self._chosen(semantics, together, failed) if texts else originals
        return Round(self, semantics, chosen, unseen, {identity(each) for batch in originals for each in batch})

    def learn(self, round_: Round, first_looks: list[Step]) -> None:
        self._seen |= round_.covered
        for step in first_looks:
            self.progress.learn(step, is_of_original=True)
            self.progress.known.update(step.members)

    def _read_elsewhere(self, texts: Texts, functions: set[Identity]) -> list[Semantics]:
        is_affected = not functions.isdisjoint(self.affected or ())
        differing = (each for each in self.siblings if is_affected or not functions.isdisjoint(each.affected or ()))
        return [each.reading(texts) for each in differing]

    def _chosen(
        self, semantics: Semantics, together: Partition[Identity], failed: set[Identity]
    ) -> list[list[Declaration]]:
        candidates, find, identity = batches(semantics.survey, together), together.find, semantics.project.identity
        leaders = set(map(find, self.pending)) - set(map(find, failed))
        stakes = defaultdict[Identity, set[Declaration]](set)
        for each in semantics.survey.definitions:
            if (own := identity(each)) in self.progress.at_stake:
                stakes[find(own)].add(each)
        chosen = ((each, stakes[leader]) for each in candidates if (leader := find(identity(each[0]))) in leaders)
        return [part for batch, own in chosen if (part := self._part_of(batch, own, semantics.survey))]

    def _part_of(self, batch: list[Declaration], at_stake: set[Declaration], survey: Survey) -> list[Declaration]:
        """What a repair can bear on, unless this build reads all of that as the first does."""
        identity, around = survey.project.identity, bearing_on(survey, at_stake)
        unlisted = at_stake - survey.relevant  # helpers that are seen only from their callers
        if not self.progress.reshaped.isdisjoint(map(identity, unlisted)):
            self.progress.reshaped.update(map(identity, batch))
        if self.affected is not None and self.affected.isdisjoint(map(identity, around)):
            return []
        is_traced = all(each in survey.synchronizing and not is_called_unnamed(each) for each in at_stake)
        part = [each for each in batch if each in around]
        return part if is_traced and not survey.is_tangled and len(part) < _MOST * len(batch) else batch


class Round(NamedTuple):
    """What one build has to analyse of one text."""

    track: Track
    semantics: Semantics
    pending: list[list[Declaration]]
    unseen: list[list[Declaration]]  # batches of the original, if their repair began in another build
    covered: set[Identity]

    @property
    def size(self) -> int:
        return _COST_OF_PROOF * sum(map(size_of, (*self.pending, *self.unseen)))

    def run(self) -> tuple[list[Step], list[Step]]:
        """What the unseen batches were like before the repair, and a step for each pending one."""
        progress = self.track.progress
        looking = replace(progress, goals={}, history=History())
        first_looks = _each(partial(looking.first_look, self.track.original), self.unseen, progress.inputs)
        self.track.learn(self, first_looks)
        return first_looks, _each(partial(progress.step, self.semantics), self.pending, progress.inputs)


def _each(step: Callable[[list[Declaration]], Step], chosen: list[list[Declaration]], inputs: Inputs) -> list[Step]:
    return list(map_in_order(step, chosen, lambda batch: _COST_OF_PROOF * size_of(batch), inputs))


def run_rounds(rounds: list[Round]) -> Generator[tuple[Track, list[Step]], None, None]:
    """Side by side, as most builds are content with what another has made. The caller may stop at one that is not."""
    if sum(bool(each.pending) for each in rounds) < 2:  # then its batches are what the workers share
        yield from ((each.track, each.run()[1]) for each in rounds)
        return
    with closing(map_in_order(Round.run, rounds, attrgetter("size"), rounds[0].track.progress.inputs)) as results:
        for each, (first_looks, steps) in zip(rounds, results, strict=True):
            each.track.learn(each, first_looks)  # a worker has done so only to its own copy
            yield each.track, steps
