"""Finds the steps that could do without their guards, at no other cost than spoiling the lanes that used to sit out.

if (lane < 8) v[t] += v[t + 8];        total += __shfl_down_sync(mask, total, 8);
"""

from __future__ import annotations

from resync.analysis.symbolic.geometry import WARP
from resync.model.nodes import Binary, Evaluate, If, Name, Node, Statement, is_called
from resync.rewrite.lock_step.shuffles.folds import squeezed
from resync.rewrite.lock_step.shuffles.lanes import Direction, Lanes, Team


def with_optional_guards(lanes: Lanes) -> set[Statement]:
    fold = lanes.fold
    if fold.statements == fold.steps and len(fold.steps) == 1:
        return set()  # a lone step stores to the cell itself
    steps = list(fold.neighbours.values())
    return {
        step
        for node, step in fold.neighbours.items()
        if steps.count(step) == 1
        and _is_below_distance(lanes, step, node)
        and _takes_any_lane(lanes, step)
        and all(_knows_takers(team, step, node) for team in lanes.teams)
    }


def _is_below_distance(lanes: Lanes, step: Statement, neighbour: Node) -> bool:
    """Any other bound could be a setting, under which the guard matters."""
    shuffle, function = lanes.shuffles.get(neighbour), lanes.fold.function
    if not shuffle or shuffle.direction is not Direction.DOWN or shuffle.loads_from:
        return False
    test = step.condition if isinstance(step, If) and not step.otherwise and not step.setup else None
    if not isinstance(test, Binary) or test.operator != "<" or not lanes.is_steady(test, [step]):
        return False
    return squeezed(function, test.right) == squeezed(function, shuffle.distance)


def _takes_any_lane(lanes: Lanes, step: Statement) -> bool:
    """It is one expression over the fold's own values, so the guard keeps no index in range."""
    fold = lanes.fold
    if not isinstance(step, If) or not isinstance(step.then, Evaluate):
        return False
    cells = (*fold.own_nodes, *fold.neighbours)
    names = (each for each in step.then.find(Name) if not any(cell.contains(each) for cell in cells))
    is_written_out = not any(fold.function.expansion.trail(each.start) for each in (step, step.then))
    return is_written_out and all(is_called(each) or each.variable in fold.written for each in names)


def _knows_takers(team: Team, step: Statement, neighbour: Node) -> bool:
    """Whole warps come to it, and each time its load shows just which lanes pass."""
    loads = [each.event for each in team.loads if each.event.node is neighbour]
    tests = (guard.term for each in loads for guard in each.guards if step.contains(guard.node))
    is_whole = len(team.threads) == WARP * len({thread // WARP for thread in team.threads})
    is_seen = len(loads) == len(list(team.whole.inner(step)))
    return is_whole and is_seen and all(each.known and each.exact for each in tests)
