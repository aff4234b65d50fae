"""One build, as a repair goes on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from resync.engine.batches import batches, bearing_on
from resync.engine.steps import Progress, Step
from resync.engine.workers import map_in_order, size_of
from resync.model.partition import Partition
from resync.model.project import Identity
from resync.model.survey import Survey, is_called_unnamed
from resync.rewrite.plan import History
from resync.semantics.program import Semantics
from resync.syntax.outline import Declaration

Texts = Mapping[Path, bytes]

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

    def steps(self, texts: Texts, together: Partition[Identity], failed: set[Identity]) -> list[Step]:
        """One for each pending batch."""
        unseen = self._chosen(self.original, together, failed)  # which spares reading a text that may not matter
        if not unseen:
            return []
        identity = self.original.project.identity
        if texts:
            self._learn([batch for batch in unseen if not self._seen.issuperset(map(identity, batch))])
        self._seen.update(identity(each) for batch in unseen for each in batch)
        semantics = self.reading(texts)
        semantics.other_builds = partial(self._read_elsewhere, texts) if self.siblings else None
        chosen = self._chosen(semantics, together, failed) if texts else unseen
        return list(map_in_order(partial(self.progress.step, semantics), chosen, size_of, self.progress.inputs))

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

    def _learn(self, unseen: list[list[Declaration]]) -> None:
        """What these were like before the repair, which began in another build."""
        progress = self.progress
        looking = replace(progress, goals={}, history=History())
        for step in map_in_order(partial(looking.first_look, self.original), unseen, size_of, progress.inputs):
            progress.learn(step, is_of_original=True)
            progress.known.update(step.members)
