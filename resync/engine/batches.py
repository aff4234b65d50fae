"""Which functions are repaired together, and the pieces of a file that a repair can change."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from pathlib import Path

from resync.model.partition import Partition
from resync.model.project import Identity, Project
from resync.model.survey import Survey
from resync.source import Span
from resync.syntax.macros import Macro
from resync.syntax.outline import Declaration
from resync.syntax.vocabulary import CALLS_WITH_WARP

_FIRST_GAP = 1 << 62  # numbers the text between a file's functions and macros


def batches(survey: Survey, together: Partition[Identity]) -> list[list[Declaration]]:
    """The groups, merged where `together` joins them, or they share a macro whose form depends on all of its uses."""
    identity, found = survey.project.identity, survey.groups()

    users: dict[Span, Identity] = {}
    for group in found:
        first = identity(group[0])
        together.join(first, map(identity, group))
        macros = {macro for definition in group for macro in definition.macros}
        together.join(first, [users.setdefault(m.span, first) for m in macros if m.span and m.shows(CALLS_WITH_WARP)])
    merged: dict[Identity, list[Declaration]] = defaultdict(list)
    for group in found:
        merged[together.find(identity(group[0]))] += group
    return list(merged.values())


def bearing_on(survey: Survey, functions: set[Declaration]) -> set[Declaration]:
    """What must be analysed before these can change: their callers, and all that share a macro with any of those."""
    found, macros, new = set[Declaration](), set[Macro](), {each.host or each for each in functions}
    while new:
        found |= survey.with_callers(new) & survey.relevant
        used = {macro for each in found for macro in each.warp_macros} - macros
        macros |= used
        new = {each for each in survey.relevant - found if not used.isdisjoint(each.macros)} if used else set()
    return found


def is_function(tile: Identity) -> bool:
    """And not a macro or a gap."""
    return 0 <= tile[1] < _FIRST_GAP


class Tiling:
    """A file cut into its outermost functions and macro bodies, and the gaps between them."""

    def __init__(self, project: Project, path: Path) -> None:
        self.tiles: list[tuple[Identity, Span]] = []
        self.nested: list[tuple[Identity, Identity]] = []  # each with the tile around it
        position = 0
        for site, span in sorted(project.sites(path), key=lambda pair: (pair[1].start, -pair[1].end)):
            if span.start < position:
                self.nested.append((site, self.tiles[-1][0]))
            else:
                self.add_gap(Span(path, position, span.start))
                self.tiles.append((site, span))
                position = span.end
        self.add_gap(Span(path, position, len(project.all_units[path].text)))

    def add_gap(self, span: Span) -> None:
        self.tiles.append(((span.path, _FIRST_GAP + len(self.tiles)), span))

    def under(self, start: int, end: int) -> list[Identity]:
        first, last = (
            bisect_right(self.tiles, at, key=lambda tile: tile[1].start) for at in (start, max(start, end - 1))
        )
        return [tile for tile, _ in self.tiles[first - 1 : last]]
