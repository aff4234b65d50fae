"""What the parts of one walk over a body share: where its barriers are, and which jumps become flags."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile
from typing import Protocol

from resync.analysis.symbolic.terms import BLOCK
from resync.model.functions import Function
from resync.model.nodes import (
    Block,
    Call,
    Expr,
    If,
    Jump,
    Lambda,
    Loop,
    Member,
    Node,
    Statement,
    enclosing_lambda,
    runs_once,
    statements_in,
)
from resync.rewrite.barriers.arms import Exchanges
from resync.rewrite.barriers.extent import Sites
from resync.rewrite.moves.conditions import test_of, wishes
from resync.rewrite.moves.jumps import Flag, destination, escaping, loops_left, new_flag
from resync.rewrite.moves.lifting import Lifter
from resync.rewrite.moves.speculation import IdleThreads
from resync.rewrite.plan import Planner
from resync.rewrite.text.draft import Obstacle, blaming
from resync.rewrite.text.guards import Guard, Test, both, joined
from resync.rewrite.text.layout import Item
from resync.syntax.primitives import Arrival


class State:
    def __init__(
        self,
        planner: Planner,
        function: Function,
        body: Block,
        barriers: Sites,
        exchanges: Exchanges,
        captured: set[Node],
        spared: set[Node],
    ) -> None:
        self.planner, self.proof, self.function, self.body = planner, planner.proof, function, body
        self.barriers, self.exchanges, self.spared = barriers, exchanges, spared
        self.draft = planner.draft(function)
        self.meaning = self.draft.meaning
        self.idle = IdleThreads(self.meaning, self.proof.frames.get(body, ()))
        self.lifter = Lifter(self.draft, self.idle)
        # Each of these gets the general form: a jump a flag, a loop a vote, a branch a split, a lambda a parameter.
        # It outlives the walk, which is repeated until it stops growing.
        self.captured = captured
        self.unaligned: set[Node] = set()  # the barriers that may now pair across arms
        self.gates: dict[tuple[Function, Lambda | None], None] = (
            {}
        )  # the helpers, or lambdas in them, that idle threads now enter
        self.last_barrier: dict[Node, int] = {}
        for site in barriers:
            for holder in (site, *site.ancestors()):
                self.last_barrier[holder] = max(self.last_barrier.get(holder, 0), site.start)
        self.holders = set(self.last_barrier)
        self.follow_braces()
        self.flags: dict[Jump, Flag] = {}
        self.dropped: set[Jump] = set()  # each ends a case that becomes an arm of its own
        self.closers: set[Jump] = set()  # each ends a case that all threads run
        self.staying: set[Jump] = set()  # each comes after the last barrier, once the arms are merged
        self.matched: set[Statement] = set()  # the arms and partners whose barriers were set against each other
        self.jumps: dict[object, list[Jump]] = {}  # those captured, by destination
        for jump in body.find(Jump):
            if jump in captured:
                self.jumps.setdefault(destination(jump), []).append(jump)

    def follow_braces(self) -> None:
        """In a function of mixed style, the first branch that is cut says where braces go."""
        branches = (node for node in self.body.find(If) if node in self.holders and self.is_divergent(node.condition))
        if (branch := next(branches, None)) and isinstance(branch.then, Block):
            is_alone = self.draft.starts_line(self.function.span(branch.then).start)
            style = self.draft.style
            self.draft.style = style._replace(
                braces_on_own_line=is_alone, else_on_own_line=style.else_on_own_line or is_alone
            )

    def is_divergent(self, node: Node) -> bool:
        return node not in self.spared and self.proof.proven(node) < BLOCK and not self.is_taken_by_all(node)

    def is_taken_by_all(self, jump: Node) -> bool:
        """No run comes to it, and with other constants the whole block would, as for `if (blockDim.x != 32) return`."""
        if not isinstance(jump, Jump) or jump in self.proof.outcomes:
            return False
        holders = [each for each in takewhile(self.body.contains, jump.ancestors()) if type(each) is not Block]
        return bool(holders) and all(
            isinstance(each, If) and self.has_uniform_parts(each.condition) for each in holders
        )

    def has_uniform_parts(self, test: Expr) -> bool:
        effects, frames = self.meaning.effects(test), self.proof.frames.get(self.body, ())
        parts = (each for each in test.find(Expr) if not isinstance(each.parent, Member))
        terms = [frame.seen.get(each) for each in parts for frame in frames]
        return effects.is_pure and not effects.reads_memory and all(each and each.proven == BLOCK for each in terms)

    def test(self, condition: Expr) -> Test:
        return test_of(self.draft, condition)

    def capture(self, condition: Expr, guard: Guard, items: list[Item]) -> Test:
        """Evaluate a condition once, in the threads of a guard. The result is false in the others."""
        name = self.draft.fresh(*wishes(condition))
        items.append(Item(f"const bool {name} = {joined((*guard, self.test(condition)))};".split("\n")))
        if guard:
            self.idle.skip(condition)
        return Test.flag(name)

    def skips_barrier(self, jump: Jump, since: int | None = None) -> bool:
        """Whether a barrier lies between a jump, or a later offset, and where the jump lands."""
        target, start = jump.target, since or jump.start
        assert target
        if any(loop in self.holders and not runs_once(loop) for loop in loops_left(jump)):
            return True
        if jump.kind == "goto":
            first, last = sorted((start, target.start))
            return any(first < site.start < last for site in self.barriers)
        return self.last_barrier.get(target, 0) > start

    def capture_jumps(self, statement: Statement, guard: Guard) -> None:
        for jump in escaping(statement):
            is_partial = guard or self.is_divergent(jump) or jump.kind == "goto"
            if is_partial and jump not in self.dropped and jump not in self.staying and self.skips_barrier(jump):
                self.capture_jump(jump)

    def capture_jump(self, jump: Jump) -> None:
        self.captured.add(jump)
        if jump.kind == "goto" and not _leaves_forwards(jump):
            with blaming(self.function, jump):
                raise Obstacle("a `goto` repeats the barrier, or jumps into a block", "write it as a loop or a branch")

    def is_uniform_break(self, statement: Statement) -> bool:
        """`if (c) break;` in the body of a loop with barriers, whose rounds all threads make, up to that."""
        if not isinstance(statement, If) or statement.setup or statement.otherwise or statement in self.holders:
            return False
        jump, *others = statements_in(statement.then) or [statement]
        loop = jump.target if isinstance(jump, Jump) and jump.kind == "break" and not others else None
        if not isinstance(loop, Loop) or statement.parent is not loop.body or loop not in self.holders:
            return False
        tests = filter(None, (loop.condition, statement.condition))
        return loop not in self.captured and not self.captured_in(loop.body) and not any(map(self.is_divergent, tests))

    def check_holds_no_barrier(self, statement: Statement) -> None:
        """Idle threads would pair their next barrier with one inside a call that the analysis could not follow."""
        survey, unit = self.planner.survey, self.function.declaration.unit
        own = enclosing_lambda(statement)
        for call in (
            each for each in statement.find(Call) if each not in self.holders and enclosing_lambda(each) is own
        ):
            effects = self.meaning.effects(call)
            may_wait = effects.unknown_call and not survey.waiting_for_block.isdisjoint(
                survey.namesakes(call.name, unit)
            )
            if may_wait or any(row.arrives is Arrival.BLOCK for row in effects.primitives):
                raise Obstacle(
                    f"`{call.name}` may mean a function that holds a barrier", "call it directly, or from all threads"
                )

    def captured_in(self, statement: Node) -> list[Jump]:
        return [jump for jump in escaping(statement) if jump in self.captured] if self.captured else []

    def flag_of(self, jump: Jump, name: str | None = None) -> Flag:
        if jump not in self.flags:
            jumps = self.jumps.get(destination(jump), [])
            flag = new_flag(self.draft, jumps if jump in jumps else [jump], name)
            self.flags |= dict.fromkeys(flag.jumps, flag)
        return self.flags[jump]

    def has_returned_unless(self, guard: Guard, place: Node) -> bool:
        """A thread that fails the guard here had left the kernel in the original."""
        if not self.function.head.is_kernel or self.body is not self.function.body or self.draft.gotos:
            return False
        earlier = (flag for jump, flag in self.flags.items() if jump.kind == "return" and jump.start < place.start)
        return {flag.test for flag in earlier if flag.is_declared}.issuperset(guard)

    def with_flags(self, guard: Guard, statement: Node) -> Guard:
        """The guard of what follows a statement."""
        return both(guard, *(self.flag_of(jump).test for jump in self.captured_in(statement)))


class Walk(Protocol):
    """How the rewrite of one construct hands back the statements inside it."""

    def sequence(self, items: list[Item], guard: Guard, home: Node | None = None) -> list[Item]: ...
    def work(self, item: Item, guard: Guard, crosses: bool = False) -> list[Item]: ...
    def scoped(self, arm: Statement, guard: Guard, home: Node | None = None) -> list[Item]: ...
    def dissolved(self, arm: Statement, guard: Guard, after: int) -> list[Item]: ...
    def kept(self, statement: Statement, arms: Sequence[Statement], guard: Guard) -> list[Item]: ...
    def nest(self, statement: Statement, arms: Sequence[Statement], guard: Guard) -> list[Item]: ...


def _leaves_forwards(goto: Jump) -> bool:
    label = goto.target
    return label is not None and label.start > goto.start and label.parent is not None and label.parent.contains(goto)
