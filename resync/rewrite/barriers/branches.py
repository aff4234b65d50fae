"""Cuts the arms of an `if` at their barriers, and merges those that match."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import takewhile

from resync.analysis.symbolic.geometry import WARP
from resync.analysis.symbolic.terms import BLOCK
from resync.model.nodes import Declare, If, Loop, Node, Statement
from resync.rewrite.barriers.arms import skeleton
from resync.rewrite.barriers.collectives import can_merge, collectives_of, merge
from resync.rewrite.barriers.directives import has_conditional_collective
from resync.rewrite.barriers.hoisting import hoist, must_hoist
from resync.rewrite.barriers.other_builds import UNMATCHED
from resync.rewrite.barriers.state import State, Walk
from resync.rewrite.moves.conditions import is_repeatable
from resync.rewrite.moves.jumps import always_jumps, escaping
from resync.rewrite.moves.setups import without_setups
from resync.rewrite.text.blocks import inner_range, stray_comments
from resync.rewrite.text.draft import Obstacle
from resync.rewrite.text.guards import Guard, both
from resync.rewrite.text.layout import Item


class Branches:
    def __init__(self, state: State, walk: Walk) -> None:
        self.state, self.walk, self.draft = state, walk, state.draft

    def split(self, branch: If, guard: Guard, pending: list[Item], covered: list[Statement]) -> list[Item]:
        """The statements that it takes over from the end of `pending` are added to `covered`."""
        state, walk, condition, items = self.state, self.walk, branch.condition, list[Item]()
        arms = [arm for arm in (branch.then, branch.otherwise) if arm]
        is_hoisted = must_hoist(state, condition, guard)
        is_uniform = not is_hoisted and not state.is_divergent(condition)
        is_kept = is_uniform and branch not in state.captured and (not guard or state.idle.is_safe(condition))
        if branch.setup and not branch.is_constexpr and (guard or not is_kept):
            raise without_setups(state.holders)
        if is_kept or branch.is_constexpr:
            return walk.nest(branch, arms, guard) if guard else walk.kept(branch, arms, guard)
        if is_hoisted:
            hoist(state, condition, guard, items)
        if not is_uniform and state.holders.isdisjoint(arms):
            state.capture_jumps(branch, guard)
            return [*items, *walk.work(Item([], statement=branch), guard)]
        return [*items, *self.cut(branch, guard, pending, covered, is_hoisted)]

    def cut(
        self, branch: If, guard: Guard, pending: list[Item], covered: list[Statement], is_hoisted: bool
    ) -> list[Item]:
        state, condition, items = self.state, branch.condition, list[Item]()
        if not guard and self.meet_unaligned(branch):
            return [Item(self.draft.lines(branch), role="collective", statement=branch)]
        partners = self.take_partners(branch, pending)
        covered += [item.statement for item in partners if item.statement]
        if len(guard) < 2 and not is_hoisted and is_repeatable(self.draft, condition, covered):
            test = state.test(condition)
            inside = both(guard, test)
        else:
            test = state.capture(condition, guard, items)
            inside = (test,)
        return [*items, *self.split_arms(branch, inside, both(guard, test.opposite), partners)]

    def split_arms(self, branch: If, inside: Guard, outside: Guard, partners: list[Item]) -> list[Item]:
        state, draft, walk = self.state, self.draft, self.walk
        others = [item.statement for item in partners if item.statement]
        lone = self.lone_holder(branch)
        closer = always_jumps(lone) if partners else None
        if closer and not state.skips_barrier(closer, since=others[-1].end):
            state.staying.add(closer)
        start, end = draft.range(branch.condition)
        first, second = walk.dissolved(branch.then, inside, end), []
        first[0].lead[:0] = stray_comments(draft, draft.range(branch)[0], start)
        rest: list[Statement] = []  # what the other threads run
        if branch.otherwise:
            second = walk.dissolved(branch.otherwise, outside, inner_range(draft, branch.then)[1])
            if not partners:
                state.matched.update([branch.then, branch.otherwise] if not lone else [])
                return combine(state, first, second, [branch.then], [branch.otherwise])
            rest = [branch.otherwise]
            if lone is branch.otherwise:
                first, second, outside, rest = second, first, inside, [branch.then]
            outside = state.with_flags(outside, rest[0])
        if not partners or not lone:
            return first
        state.matched.update([lone, *others])
        second += walk.sequence([*partners, Item([])], outside)
        if closer and closer in state.staying and not can_merge(first, second):
            state.captured.add(closer)
        return combine(state, first, second, [lone], [*rest, *others])

    def lone_holder(self, branch: If) -> Statement | None:
        """The arm with barriers, if the other has none."""
        holders = [arm for arm in (branch.then, branch.otherwise) if arm and arm in self.state.holders]
        return holders[0] if len(holders) == 1 else None

    def take_partners(self, branch: If, pending: list[Item]) -> list[Item]:
        """The items after a branch that only the threads run which skip its barriers, if they hold barriers too."""
        lone, count = self.lone_holder(branch), 0
        if always_jumps(lone):
            count = self.count_behind_jump(pending)
        elif lone and not branch.otherwise:
            count = self.count_opposite(branch, pending)
        return [pending.pop() for _ in range(count)]

    def count_behind_jump(self, pending: list[Item]) -> int:
        later = [item.statement for item in reversed(pending) if item.statement]
        holders = [index for index, statement in enumerate(later) if statement in self.state.holders]
        if not holders or self.draft.gotos:
            return 0
        taken = later[: holders[-1] + 1]
        declared = (variable for each in taken if isinstance(each, Declare) for variable in each.variables)
        is_needed_later = any(use.start > taken[-1].end for variable in declared for use in variable.uses)
        return len(later) if is_needed_later else len(taken)

    def count_opposite(self, branch: If, pending: list[Item]) -> int:
        return sum(1 for _ in takewhile(partial(self.is_disjoint, branch), reversed(pending)))

    def is_disjoint(self, branch: If, item: Item) -> bool:
        other = item.statement
        if not isinstance(other, If) or other.otherwise or other not in self.state.holders:
            return False
        is_pure = self.state.meaning.effects(other.condition).is_pure  # the first one's threads will skip it
        return is_pure and not other.setup and self.state.exchanges.are_disjoint(branch.condition, other.condition)

    def meet_unaligned(self, branch: If) -> bool:
        """Whole warps that exchange data from different loops keep their loops, and meet at unaligned barriers."""
        state = self.state
        if not branch.otherwise or state.proof.proven(branch.condition) < WARP:
            return False
        sites = [node for node in branch.walk() if node in state.barriers]
        first, second = (skeleton([arm], set(sites), state.holders) for arm in (branch.then, branch.otherwise))
        is_eligible = (
            first == second
            and any(isinstance(node, Loop) and node in state.holders for node in branch.walk())
            and all(map(self.is_plain_barrier, sites))
            and not any(map(state.skips_barrier, escaping(branch)))
            and state.exchanges.may_exchange([branch.then], [branch.otherwise])
        )
        for site in sites if is_eligible else ():
            self.draft.replace(site, "__barrier_sync(0)")
            state.unaligned.add(site)
        return is_eligible

    def is_plain_barrier(self, site: Node) -> bool:
        """It is a `__syncthreads` itself, under one divergent guard."""
        return all(
            barrier.node is site
            and barrier.kind == "plain"
            and sum(guard.term.likely < BLOCK and guard.frame is barrier.frame for guard in barrier.guards) == 1
            for barrier in self.state.barriers[site]
        )


def combine(
    state: State, first: list[Item], second: list[Item], mine: Sequence[Statement], theirs: Sequence[Statement]
) -> list[Item]:
    """Two arms with their barriers merged, or else one after the other."""
    if not collectives_of(first) or not collectives_of(second):
        return [*first, *second]
    if has_conditional_collective(first) or has_conditional_collective(second):
        if state.exchanges.may_exchange(mine, theirs):
            raise Obstacle(UNMATCHED, "move the barriers out of the `#if`")
        return [*first, *second]
    if can_merge(first, second):
        return merge(first, second)
    # The barriers may match once the uniform branches around some of them are split too.
    inner = {b for arm in (*mine, *theirs) for b in arm.find(If) if b in state.holders and not b.is_constexpr}
    if state.exchanges.may_exchange(mine, theirs):
        if inner <= state.captured:
            raise Obstacle(
                "the arms exchange data through barriers that do not match",
                "give both arms the same barriers, in the same loops",
            )
        state.captured |= inner
    elif all(sum(node in state.barriers for arm in arms for node in arm.walk()) == 1 for arms in (mine, theirs)):
        state.captured |= inner
    return [*first, *second]
