"""One build, as a repair goes on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from resync.engine.batches import batches
from resync.engine.steps import Progress, Step
from resync.engine.workers import map_in_order, size_of
from resync.model.partition import Partition
from resync.model.project import Identity
from resync.model.survey import Survey
from resync.rewrite.plan import History
from resync.semantics.program import Semantics
from resync.syntax.outline import Declaration

Texts = Mapping[Path, bytes]


class Track:
    def __init__(self, original: Semantics, progress: Progress, affected: set[Identity] | None = None) -> None:
        """`affected` has the functions that differ from those of the first build. Only these can show anything new."""
        self.original, self.progress, self.affected = original, progress, affected
        self.pending = {home for home, _ in progress.goals}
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
        if texts:
            identity = self.original.project.identity
            self._learn([batch for batch in unseen if not self.progress.known.issuperset(map(identity, batch))])
        semantics = self.reading(texts)
        chosen = self._chosen(semantics, together, failed) if texts else unseen
        return list(map_in_order(partial(self.progress.step, semantics), chosen, size_of, self.progress.inputs))

    def _chosen(
        self, semantics: Semantics, together: Partition[Identity], failed: set[Identity]
    ) -> list[list[Declaration]]:
        candidates, find, identity = batches(semantics.survey, together), together.find, semantics.project.identity
        leaders = set(map(find, self.pending)) - set(map(find, failed))
        return [each for each in candidates if find(identity(each[0])) in leaders and self._differs(semantics, each)]

    def _differs(self, semantics: Semantics, batch: list[Declaration]) -> bool:
        if self.affected is None:
            return True
        identity, at_stake = semantics.project.identity, self.progress.touched.union(
            home for home, _ in self.progress.goals
        )
        callers = semantics.survey.with_callers({each for each in batch if identity(each) in at_stake})
        return not self.affected.isdisjoint(map(identity, callers))

    def _learn(self, unseen: list[list[Declaration]]) -> None:
        """What these were like before the repair, which began in another build."""
        progress = self.progress
        looking = replace(progress, goals={}, history=History())
        for step in map_in_order(partial(looking.first_look, self.original), unseen, size_of, progress.inputs):
            progress.learn(step)
            progress.known.update(step.members)
