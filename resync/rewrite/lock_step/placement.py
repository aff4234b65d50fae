"""Chooses where lanes have to wait for each other."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from resync.analysis.program import Analysis
from resync.analysis.races.hazards import Hazard
from resync.analysis.symbolic.geometry import WARP
from resync.model.functions import Function
from resync.model.nodes import (
    Assign,
    Block,
    Declare,
    Evaluate,
    If,
    Jump,
    Loop,
    Node,
    Statement,
    Switch,
    statement_of,
    statements_in,
    variables_named,
)
from resync.rewrite.moves.conditions import is_comma, tests_above
from resync.rewrite.moves.jumps import escaping
from resync.rewrite.moves.setups import one_by_one
from resync.rewrite.text.draft import Obstacle, blaming
from resync.semantics.effects import Effects


class Placement:
    def __init__(self, analysis: Analysis, hazards: list[Hazard]) -> None:
        self.analysis, self.hazards = analysis, hazards
        self._parting: dict[Node, list[Jump]] = {}
        self.splits: dict[Statement, Assign] = {}  # load, wait, store
        self.captures: set[If] = set()  # test, wait, branch
        self.after: set[Statement] = set()
        self.before: set[Statement] = set()
        self.round_ends: set[Loop] = set()
        self.in_callees: dict[Function, set[Statement]] = defaultdict(set)  # waits go before these
        for hazard in sorted(hazards, key=_inner_first):
            with blaming(hazard.frame.function, hazard.sites[1]):
                self.place(hazard)

    def splits_lanes(self, condition: Node | None) -> bool:
        return condition is not None and self.analysis.proven(condition) < WARP

    def parts_lanes(self, statement: Node) -> list[Jump]:
        if statement not in self._parting:
            self._parting[statement] = [jump for jump in escaping(statement) if self.splits_lanes(jump)]
        return self._parting[statement]

    def place(self, hazard: Hazard) -> None:
        first, second = hazard.sites
        if loop := hazard.loop:
            self.between_rounds(loop, first, second)
            return
        common = common_node(first, second)
        if isinstance(common, Block):
            self.in_block(common, first, second)
        elif isinstance(common, If) and common.condition.contains(first) and not common.condition.contains(second):
            if not self.is_ordered_on_entry(common.then if common.then.contains(second) else common.otherwise, second):
                self.captures.add(common)
        elif isinstance(common, Loop) and common.body.contains(second) and not common.body.contains(first):
            if not self.is_ordered_on_entry(common.body, second):
                self.before.add(statements_in(common.body)[0])
        elif isinstance(common, Loop) and common.body.contains(first):
            self.between_rounds(common, first, second)
        elif isinstance(common, Switch) and not self.splits_lanes(common.condition):
            case = common.cases[position(common.cases, second)]
            self.before.add(case.statements[position(case.statements, second)])
        elif isinstance(common, (If, Switch)):
            raise Obstacle(
                "lanes in different arms of a branch exchange data, and nothing says which arm runs first",
                "write two branches with a `__syncwarp` between",
            )
        else:
            self.split(statement_of(second), second, hazard)

    def split(self, statement: Statement, store: Node, hazard: Hazard) -> None:
        is_whole = isinstance(statement, (Evaluate, Jump)) and statement.children() == [store]
        if (
            is_whole
            and isinstance(store, Assign)
            and hazard.first.stored is None
            and self.finds_one_cell(hazard, store)
        ):
            self.splits[statement] = store
        elif hazard.second.frame is not hazard.frame and not any(map(self.splits_lanes, tests_above(store))):
            self.on_entry(hazard)
        elif isinstance(statement.parent, Block) and _is_list(statement):
            raise one_by_one(statement)
        else:
            raise Obstacle(
                "one expression both stores and loads, in a way that cannot be split",
                "give the store a statement of its own",
            )

    def finds_one_cell(self, hazard: Hazard, store: Assign) -> bool:
        """Its target can be worked out twice, before and after its value."""
        meaning = self.analysis.meaning(hazard.frame.function)
        finding = meaning.effects_of_finding(store.target)
        value = meaning.effects(store.value) if store.value else Effects()
        is_exposed = finding.reads_memory or any(map(meaning.has_alias, variables_named(store.target)))
        # `+=` finds and loads its cell after its value, where `+` has no order.
        may_disturb = store.operator and value.writes_memory and (is_exposed or not value.unknown)
        return finding.is_pure and not value.writes & finding.reads and not may_disturb

    def on_entry(self, hazard: Hazard) -> None:
        """No statement can go between two parts of an expression, but one can go at the start of a helper."""
        frame = hazard.second.frame.chain()[hazard.frame.depth + 1]
        statements = (frame.closure or frame.function).body.statements
        last = position(statements, hazard.second.site(frame.depth))
        first_exit = next((k for k in range(last) if self.parts_lanes(statements[k])), last)
        self.in_callees[frame.function].add(statements[first_exit])

    def is_reached_by_all(self, inner: Node, outer: Node) -> bool:
        """Every lane that runs `outer` runs `inner` too, if any of its warp does."""
        for node in inner.ancestors():
            if node is outer.parent:
                break
            if isinstance(node, (If, Switch, Loop)) and self.splits_lanes(node.condition):
                return False
        return not any(map(self.splits_lanes, outer.find(Jump)))

    def is_ordered_on_exit(self, statement: Node, access: Node) -> bool:
        """Within a statement, a wait for all of its lanes already follows the access."""
        for node in (access, *access.ancestors()):
            if not statement.contains(node) or node is statement.parent:
                return False
            siblings = node.parent.statements if isinstance(node.parent, Block) and node is not statement else []
            later = siblings[position(siblings, node) + 1 :]
            is_followed = node in self.after or any(
                s in self.after or s in self.before or s in self.splits for s in later
            )
            if is_followed and self.is_reached_by_all(node, statement):
                return True
            if isinstance(node, Loop) and node in self.round_ends and self.is_reached_by_all(node.body, statement):
                return True
        return False

    def is_ordered_on_entry(self, statement: Node | None, access: Node) -> bool:
        """Within a statement, a wait for all of its lanes already precedes the access."""
        own = statement_of(access)
        if not statement or not self.is_reached_by_all(own, statement):
            return False
        return own in self.before or self.splits.get(own) is access

    def has_wait(self, statements: Sequence[Statement]) -> bool:
        return any(s in self.after or s in self.before or s in self.splits or s in self.captures for s in statements)

    def in_block(self, block: Block, first: Node, second: Node) -> None:
        statements = block.statements
        i, j = position(statements, first), position(statements, second)
        if i >= j:
            raise Obstacle("a `goto` brings lanes back to an earlier access", "write it as a loop")
        if self.is_ordered_on_exit(statements[i], first):
            return
        stop = next((k for k in range(i, j) if self.parts_lanes(statements[k])), j)
        is_entry_ordered = statements[j] in self.before or self.is_ordered_on_entry(statements[j], second)
        if stop == j and (is_entry_ordered or self.has_wait(statements[i + 1 : j])):
            return
        if not any(statement in self.after for statement in statements[i : max(stop, i + 1)]):
            self.after.add(statements[max(stop - 1, i)])

    def between_rounds(self, loop: Loop, first: Node, second: Node) -> None:
        statements = statements_in(loop.body)
        follows_body = first.start >= loop.body.end or (loop.step is not None and loop.step.contains(first))
        stays = not self.parts_lanes(loop.body) and not self.splits_lanes(loop.condition)
        j = next((k for k, s in enumerate(statements) if s.contains(second)), -1)
        if follows_body and j >= 0:
            self.before.add(statements[0])
            return
        stays &= j >= 0
        is_ordered = stays and (self.has_wait(statements[:j]) or self.is_ordered_on_entry(statements[j], second))
        if is_ordered or self.later_in_round(loop, first):
            return
        if stays:
            self.before.add(statements[0])
        else:
            self.round_ends.add(loop)

    def later_in_round(self, loop: Loop, first: Node) -> bool:
        """See to a wait between an access and the end of its round, unless a `continue` could skip that."""
        statements = statements_in(loop.body)
        i = next((k for k, s in enumerate(statements) if s.contains(first)), 0)
        continues = [jump for jump in escaping(loop.body) if jump.kind == "continue"]
        if any(map(self.splits_lanes, continues)) or any(
            statements[i].contains(jump) and jump.start > first.start for jump in continues
        ):
            return False
        is_left = [self.parts_lanes(each) or any(map(each.contains, continues)) for each in statements]
        stop = next((k for k in range(i, len(statements)) if is_left[k]), len(statements))
        if self.is_ordered_on_exit(statements[i], first) or self.has_wait(statements[i + 1 : stop]):
            return True
        if loop.body.contains(first):
            self.after.add(statements[max(stop - 1, i)])
        return loop.body.contains(first)


def _is_list(statement: Statement) -> bool:
    if isinstance(statement, Declare):
        return len(statement.variables) > 1
    return isinstance(statement, Evaluate) and is_comma(statement.expression)


def position(statements: Sequence[Statement], node: Node) -> int:
    """The index of the statement that holds a node."""
    return bisect_right(statements, node.start, key=lambda statement: statement.start) - 1


def _inner_first(hazard: Hazard) -> tuple[int, bool, int]:
    """A wait in an inner place often serves an outer hazard too."""
    first, second = hazard.sites
    common = hazard.loop.body if hazard.loop else common_node(first, second)
    return -sum(1 for _ in common.ancestors()), hazard.loop is not None, second.start


def common_node(first: Node, second: Node) -> Node:
    around = {second, *second.ancestors()}
    return next(node for node in (first, *first.ancestors()) if node in around)
