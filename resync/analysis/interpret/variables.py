"""The values of locals, with a journal by which a branch or a loop can be undone."""

from __future__ import annotations

from collections.abc import Callable

from resync.analysis.symbolic.places import Key
from resync.analysis.symbolic.records import Record, choose, doubted
from resync.analysis.symbolic.terms import Lost, Term, Terms

Changes = dict[Key, Term]


class Variables:
    def __init__(self, terms: Terms) -> None:
        self.undefined, self._lost, self._scattered = terms.undefined, terms.lost, terms.scattered
        self.values: Changes = {}
        self.journals: list[Changes] = [{}]  # the earlier values of what each open construct has changed

    def get(self, key: Key) -> Term:
        value = self.values.get(key, self.undefined)
        if type(value) is Lost:
            self.set(key, value := doubted(value))
        return value

    def lose(self, key: Key, is_per_thread: bool = False) -> None:
        """It gets a symbol of its own only once it is read, since it is most often lost again before that."""
        old = self.values.get(key)
        is_scattered = old is self._scattered or (is_per_thread and not isinstance(old, Record))
        if old is not (new := self._scattered if is_scattered else self._lost):
            self.set(key, new)

    def set(self, key: Key, value: Term) -> None:
        if key not in (journal := self.journals[-1]):
            journal[key] = self.values.get(key, self.undefined)
        self.values[key] = value

    def rolled_back(self, run: Callable[[], object]) -> Changes:
        """Run something, undo it, and give what it would have changed."""
        self.journals.append({})
        run()
        journal = self.journals.pop()
        changes = {key: self.values[key] for key in journal}
        self.values.update(journal)
        return changes

    def merge(self, test: Term, taken: Changes, otherwise: Changes) -> None:
        for key in taken | otherwise:
            before = self.values.get(key, self.undefined)
            self.set(key, choose(test, taken.get(key, before), otherwise.get(key, before)))

    def changed_since(self, journal: int) -> Changes:
        return {key: self.values[key] for each in self.journals[journal:] for key in each}

    def as_they_were(self, journal: int) -> Changes:
        """Of those that have changed since."""
        return {key: value for each in reversed(self.journals[journal:]) for key, value in each.items()}

    def fold_journal(self, dropping: int | None = None) -> None:
        """Keep what the innermost construct changed, as changes of the one around it, less the locals of a call."""
        for key, value in self.journals.pop().items():
            if key[1] != dropping:
                self.journals[-1].setdefault(key, value)
