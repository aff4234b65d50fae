"""Where two versions of a file differ, once macros are expanded.

An *edit* is a changed call, or else a changed statement or condition: the unit in which a verdict says what ran.
A change with no code of its own, such as a brace, is an edit of the statement next to it only where it stands alone.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from resync.syntax.lexing import words_in
from resync.syntax.vocabulary import CONTROL_WORDS, WAITS_FOR_BLOCK
from resync.validate.extract.cutting import Extract, Omission, body_start, cut_for
from resync.validate.extract.helpers import forwarder
from resync.validate.extract.listing import Item, Key, Tokens, closers
from resync.validate.extract.program import Program
from resync.validate.launch.spec import Launch
from resync.validate.outcomes import NotRun, Place

HAS_NO_CODE = words_in("static extern constexpr typedef using enum static_assert __shared__")
DOES_SOMETHING = {"(", "=", "++", "--", *(f"{operator}=" for operator in (*"+-*/%&|^", "<<", ">>"))}


class Lacking(NotRun):
    """The rewrite has nothing that could be run in the original's place."""


class Site(NamedTuple):
    """An edit in one version. Its ranges count tokens from the start of its function."""

    function: Key
    place: Place
    ordinal: int  # on its line
    call: range
    statement: range

    @property
    def identity(self) -> tuple[Place, int]:
        """The same in every file that includes it."""
        return self.place, self.ordinal


@dataclass(frozen=True)
class Change:
    """A declaration that differs, or that only one version has."""

    old: Item | None
    new: Item | None
    old_sites: Sequence[Site] = ()
    new_sites: Sequence[Site] = ()
    moves_barriers: bool = False  # or changes who comes to one
    touches_waits: bool = False  # of a warp or a group

    @property
    def place(self) -> Place:
        """The same in every file that includes it."""
        item = self.old or self.new
        assert item
        return item.place


@dataclass(frozen=True)
class Pair:
    launch: Launch
    original: Extract
    rewrite: Extract
    changes: Sequence[Change]

    @property
    def sites(self) -> list[Site]:
        return [site for change in self.changes for site in change.new_sites]


class Comparison:
    def __init__(self, original: Program, rewrite: Program) -> None:
        self.original, self.rewrite = original, rewrite

    @cached_property
    def changes(self) -> dict[Key, Change]:
        found = {}
        for key in self.original.by_key | self.rewrite.by_key:
            old, new = self.original.by_key.get(key), self.rewrite.by_key.get(key)
            if old and new and old.own_code == new.own_code:
                continue
            if change := self._change(key, old, new):
                found[key] = change
        return found

    def changes_for(self, root: Item) -> list[Change]:
        """Those in the code that a function names."""
        counterpart = self.rewrite.by_key.get(root.key)
        return self._changes_in(
            self.original.closure([root]) | (self.rewrite.closure([counterpart]) if counterpart else set())
        )

    def extract(self, launch: Launch, omitted: Mapping[Key, Omission], is_original: bool) -> Extract:
        root = self.original.root_of(launch)
        entry = None if root.is_kernel else forwarder(root)
        if is_original:
            return cut_for(self.original, root, launch, omitted, entry)
        if self.rewrite.error and not self.original.error:
            raise Lacking(f"the rewrite does not compile: {self.rewrite.error}")
        overloads = self.rewrite.overloads(launch.kernel, root.is_kernel)
        if not (counterpart := self.rewrite.by_key.get(root.key) or (overloads[0] if len(overloads) == 1 else None)):
            raise Lacking("the rewrite no longer defines this kernel")
        return cut_for(self.rewrite, counterpart, launch, omitted, entry)

    def pair(self, launch: Launch, omitted: Mapping[Key, Omission]) -> Pair:
        original, rewrite = (self.extract(launch, omitted, is_original) for is_original in (True, False))
        return Pair(launch, original, rewrite, self._changes_in({*original.ranges, *rewrite.ranges}))

    def _changes_in(self, items: set[Item]) -> list[Change]:
        return [change for change in self.changes.values() if change.old in items or change.new in items]

    def _change(self, key: Key, old: Item | None, new: Item | None) -> Change | None:
        item = new or old
        assert item
        if not item.has_body or not item.runs_on_device:
            is_same = old and new and old.own_code.split() == new.own_code.split()
            return None if is_same else Change(old, new)
        before, after = _Body(key, self.original, old), _Body(key, self.rewrite, new)
        if before.tokens.words == after.tokens.words:
            return None
        changed = list(_differences(before, after))
        texts = [text for one, other in changed for text in (before.text(one), after.text(other))]
        words = words_in(" ".join(texts))
        moves_barriers = any(map(WAITS_FOR_BLOCK.search, texts)) or bool(words & CONTROL_WORDS - {"if", "else"})
        return Change(
            old,
            new,
            before.sites([one for one, _ in changed], with_neighbours=True),
            after.sites([other for _, other in changed], with_neighbours=False),
            moves_barriers,
            not words.isdisjoint(("__syncwarp", "sync")),
        )


class _Body:
    """A function's body, cut into statements and conditions."""

    def __init__(self, key: Key, program: Program, function: Item | None) -> None:
        self.key = key
        self.tokens = (
            program.listing.tokens(function.declaration.start, function.declaration.end) if function else Tokens()
        )
        self.closers = closers(words := self.tokens.words)
        cuts = {start := body_start(words), len(words)}
        for index in range(start, len(words)):
            if words[index] in (";", "{", "}", "else", "do") or words[index].startswith("#"):
                cuts |= {index + 1} if words[index] == ";" else {index, index + 1}
            elif words[index] == "(" and words[index - 1] in ("if", "while", "for", "switch", "constexpr"):
                cuts.add(self.closers[index] + 1)
        self.statements = [range(*ends) for ends in pairwise(sorted(cuts))]
        self.statement_at = {index: statement for statement in self.statements for index in statement}

    def text(self, tokens: range) -> str:
        """Of the statements that hold them."""
        if not tokens:
            return ""
        return " ".join(self.tokens.words[self.statement_at[tokens[0]].start : self.statement_at[tokens[-1]].stop])

    def sites(self, changed: Sequence[range], with_neighbours: bool) -> list[Site]:
        own = [
            [self._call_at(index) for index in tokens if self._has_code(self.statement_at[index])] for tokens in changed
        ]
        calls = {call for each in own for call in each}
        if with_neighbours or not calls:
            calls |= {
                call for tokens, each in zip(changed, own, strict=True) if not each for call in self._next_to(tokens)
            }
        sites, seen = [], Counter[Place]()
        for call in sorted(calls, key=lambda call: (call.start, call.stop)):
            place = self.tokens.places[call.start]
            sites.append(Site(self.key, place, seen[place], call, self.statement_at[call.start]))
            seen[place] += 1
        return sites

    def _has_code(self, statement: range) -> bool:
        words = self.tokens.words[statement.start : statement.stop]
        if words[-1] == "=" or not HAS_NO_CODE.isdisjoint(words):  # the first is a braced initializer's lead
            return False
        return not DOES_SOMETHING.isdisjoint(words) or (words[0] == "return" and len(words) > 2)

    def _call_at(self, index: int) -> range:
        """The innermost call that a token is part of, or else its statement."""
        words, statement = self.tokens.words, self.statement_at[index]
        for opening in range(min(index + 1, statement[-1]), statement.start, -1):
            callee = words[opening - 1]
            if (
                words[opening] == "("
                and self.closers[opening] >= index
                and callee.isidentifier()
                and callee not in CONTROL_WORDS
            ):
                return range(opening - 1, self.closers[opening] + 1)
        return statement

    def _next_to(self, tokens: range) -> list[range]:
        """The statement with code that follows, or the one before where that ends a block."""
        coded = list(filter(self._has_code, self.statements))
        before = [each for each in coded if each.start < tokens.start][-1:]
        after = [each for each in coded if each.stop > tokens.stop][:1]
        return (before or after) if self.tokens.words[tokens.stop : tokens.stop + 1] == ["}"] else (after or before)


def _differences(before: _Body, after: _Body) -> Iterator[tuple[range, range]]:
    """Statements are matched first, since matching tokens takes time in the square of their number."""
    bodies = (before, after)
    keys = [[tuple(body.tokens.words[each.start : each.stop]) for each in body.statements] for body in bodies]
    edges = [
        list(accumulate(map(len, own), initial=body.statements[0].start if own else 0))
        for body, own in zip(bodies, keys, strict=True)
    ]
    for kind, a, b, c, d in SequenceMatcher(None, keys[0], keys[1], autojunk=False).get_opcodes():
        if kind == "replace" and b - a == d - c:
            for one, other in zip(range(a, b), range(c, d), strict=True):
                x, y = edges[0][one], edges[1][other]
                for inner, i, j, k, m in SequenceMatcher(
                    None, keys[0][one], keys[1][other], autojunk=False
                ).get_opcodes():
                    if inner != "equal":
                        yield range(x + i, x + j), range(y + k, y + m)
        elif kind != "equal":
            yield range(edges[0][a], edges[0][b]), range(edges[1][c], edges[1][d])
