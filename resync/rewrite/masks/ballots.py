"""Sets of lanes as text, and the lines ahead of a statement that work them out."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from resync.analysis.program import Outcome
from resync.analysis.symbolic.algebra import conjuncts, negate
from resync.analysis.symbolic.geometry import MAX_THREADS, WARP
from resync.analysis.symbolic.lanes import is_prefix, lanes_of
from resync.analysis.symbolic.polynomials import values_of
from resync.analysis.symbolic.terms import BitAnd, IsZero, Negative, Not, Remainder, Sum, Term, parts
from resync.model.nodes import (
    Block,
    Constant,
    Declare,
    Expr,
    Loop,
    Name,
    Statement,
    enclosing_lambda,
    is_called,
    statement_of,
    variables_named,
)
from resync.rewrite.masks.tuning import Tuning
from resync.rewrite.moves.conditions import arms_of, deciding_operand, is_repeatable, test_of, wishes
from resync.rewrite.plan import Planner
from resync.rewrite.text.draft import Draft
from resync.rewrite.text.guards import Test
from resync.semantics import operations as op
from resync.semantics.types import UNSIGNED
from resync.semantics.values import integer_in
from resync.syntax.lexing import blank_comments

FULL = "0xffffffffu"

Mask = Callable[[], str]  # asked for only when a call needs it, so that no ballot is taken in vain
Reach = Callable[[], Test | None]  # which of a statement's lanes evaluate a part of it, if not all


def value_of(mask: str) -> int | None:
    return int(mask[:-1], 16) if re.fullmatch(r"0x\w+u", mask) else None


def everyone() -> Test | None:
    return None


def statement_above(statement: Statement) -> Statement | None:
    block = statement.parent
    at = block.statements.index(statement) if type(block) is Block else 0
    return block.statements[at - 1] if at and isinstance(block, Block) else None


class Taken(NamedTuple):
    """A ballot that has a name."""

    name: str
    statement: Statement  # that it stands before
    condition: Expr


class Prelude:
    """The lines that go before one statement, which the lanes of `mask` run."""

    def __init__(
        self, planner: Planner, draft: Draft, statement: Statement, mask: Mask, taken: dict[str, Taken]
    ) -> None:
        """`taken` has the function's ballots so far, by their text."""
        self.planner, self.proof = planner, planner.proof
        self.draft, self.statement, self.mask, self.taken = draft, statement, mask, taken
        self.lines: list[str] = []

    def keep(self, value: str, *wishes: str) -> str:
        name = self.draft.fresh_before(self.statement, *wishes)
        self.lines.append(f"const unsigned {name} = {value};")
        return name

    def ballot(self, test: str, condition: Expr) -> str:
        """Of a test that is made from a condition."""
        outer = self.mask()
        call = f"__ballot_sync({outer}, {test})"
        earlier = self.taken.get(call)
        if earlier and value_of(outer) is not None and self.still_holds(earlier, condition):
            return earlier.name
        if adjacent := self.just_taken(call, condition):
            return adjacent
        subjects = [name.text for name in condition.find(Name) if name.variable and name.text.isidentifier()]
        own = [f"{test}_lanes"] if test.isidentifier() else []
        name = self.keep(call, *own, "mask", "branch_mask", *(f"{each}_lanes" for each in subjects), "inner_mask")
        self.taken[call] = Taken(name, self.statement, condition)
        return name

    def just_taken(self, call: str, condition: Expr) -> str | None:
        """An earlier round, or the author, may have kept it in the line above."""
        draft, function, last = self.draft, self.draft.function, statement_above(self.statement)
        if self.lines or isinstance(self.statement, Loop) or not isinstance(last, Declare) or len(last.variables) != 1:
            return None
        (variable,), meaning = last.variables, draft.meaning
        text = draft.text_of(*(function.span(each).start for each in (last, self.statement)))
        is_alone = len(function.names.get(variable.name, ())) == 1 and not meaning.has_alias(variable)
        is_kept = all(variable not in meaning.effects(statement_of(each)).writes for each in variable.uses)
        is_mask = meaning.is_always(variable, lambda type_: type_.bare is UNSIGNED) and variable.storage == "local"
        is_same = blank_comments(text).rstrip().endswith(f" {variable.name} = {call};")
        return (
            variable.name if is_alone and is_kept and is_mask and is_same and is_repeatable(draft, condition) else None
        )

    def still_holds(self, earlier: Taken, condition: Expr) -> bool:
        draft, block = self.draft, earlier.statement.parent
        if type(block) is not Block or not block.contains(condition) or draft.has_conditionals or draft.gotos:
            return False
        since = [each for each in block.statements if earlier.statement.start <= each.start <= condition.start]
        is_same = variables_named(condition) == variables_named(earlier.condition)
        is_in_reach = bool(since) and enclosing_lambda(condition) is enclosing_lambda(earlier.condition)
        return is_same and is_in_reach and is_repeatable(draft, condition, since)

    def settle(self, condition: Expr, reach: Test | None = None, over: Sequence[Expr] = ()) -> Test:
        """A condition in a form that can be read twice, before and after some expressions."""
        test = test_of(self.draft, condition)
        if is_repeatable(self.draft, condition, over) and not reach:
            return test
        name = self.draft.fresh_before(self.statement, *wishes(condition))
        self.lines += f"const bool {name} = {f'{reach} && {test}' if reach else test.bare};".split("\n")
        self.draft.replace(condition, name)
        return Test.flag(name)


class Split:
    """How a condition divides the lanes of a mask."""

    def __init__(self, prelude: Prelude, condition: Expr, mask: Mask, reach: Reach = everyone) -> None:
        self.prelude, self.condition, self.mask, self.reach = prelude, condition, mask, reach
        self.ballots: dict[bool, str] = {}

    @cached_property
    def test(self) -> Test:
        # The conditions in its arms may move ahead of the statement too, with their effects.
        arms = arms_of(self.condition.parent) if self.condition.parent else []
        inner = [test for arm, _ in arms for node in arm.walk() if (test := deciding_operand(node))]
        return self.prelude.settle(self.condition, self.reach(), inner)

    def reaching(self, outcome: bool) -> Test:
        """True in the lanes that evaluate the condition, and get this outcome."""
        outer = self.reach()
        if outcome or not outer:
            return self.test if outcome else self.test.opposite
        failed = f"{outer} && {self.test.opposite}"
        return Test.pair(failed, f"!({failed})")

    def lanes(self, outcome: bool) -> str:
        outer = self.mask()
        proof = self.prelude.proof
        is_lasting = not Tuning.of(self.prelude.planner.analysis, self.prelude.draft.function).is_lucky(self.condition)
        if is_lasting and proof.proven(self.condition) >= WARP:
            return outer
        if is_lasting and (constant := self.constant(outcome)) is not None:
            known = value_of(outer)
            return f"{outer} & {constant:#010x}u" if known is None else f"{constant & known:#010x}u"
        if others := self.ballots.get(not outcome):
            return f"~{others}" if outer == FULL else f"{outer} & ~{others}"
        if outcome not in self.ballots:
            self.ballots[outcome] = self.prelude.ballot(self.reaching(outcome).vote, self.condition)
        return self.ballots[outcome]

    def constant(self, outcome: bool) -> int | None:
        """The lanes with an outcome, if they are the same in every warp that has any."""
        found = set()
        if self.prelude.planner.varies(self.prelude.draft.function):
            return None
        if any(self.prelude.draft.meaning.has_alias(each) for each in variables_named(self.condition)):
            return None  # another build may change it
        if _rests_on_settings(self.prelude.draft, self.condition, self.prelude.proof.outcomes.get(self.condition, [])):
            return None
        for context in self.prelude.proof.outcomes.get(self.condition, ()):
            test = context.term if outcome else negate(context.term)
            if not (test.known and test.exact and _suits_any_block(test)):
                return None
            found |= set(test.home.geometry.warps(lanes_of(test).may))
        found.discard(0)
        return found.pop() if len(found) == 1 else None


def _suits_any_block(test: Term) -> bool:
    """The threads of this block show which lanes would pass in one of another size."""
    geometry, x = test.home.geometry, test.home.thread_idx[0]
    if geometry.threads > geometry.sample[0] or geometry.threads % WARP:
        return False  # the number would follow from the length of a row, or of the last warp
    bounds = (each for each in conjuncts(test) if isinstance(each, IsZero) or is_prefix(each))
    is_bounded = any(_compares(each, x) and lanes_of(each).may and not values_of(each)[-1] for each in bounds)
    return geometry.threads == MAX_THREADS or is_bounded or x not in parts(test, _beyond_lane)


def _compares(test: Term, index: Term) -> bool:
    return all(
        part is index or isinstance(part, (Not, Negative, IsZero, Sum)) for part in parts(test) if not part.value
    )


def _beyond_lane(term: Term) -> tuple[Term, ...]:
    """Its operands, unless it takes from `threadIdx.x` only what every warp has alike."""
    x = term.home.thread_idx[0]
    number = next((each.value for each in term.operands if each is not x), None) if x in term.operands else None
    is_masked = isinstance(term, BitAnd) and number in range(WARP)
    is_divided = isinstance(term, Remainder) and term.operands[0] is x and number and WARP % number == 0
    return () if is_masked or is_divided else term.operands


def _rests_on_settings(draft: Draft, node: Expr, contexts: list[Outcome]) -> bool:
    """A mask that is written as a number would go wrong once somebody changes a constant or the block."""
    for part in node.walk():
        if isinstance(part, Constant) and draft.function.expansion.piece(part.start)[0].macro:
            if part.value not in (WARP, WARP - 1):
                return True
        elif isinstance(part, Name) and not is_called(part) and _is_setting(draft, part, contexts):
            return True
    return False


def _is_setting(draft: Draft, name: Name, contexts: list[Outcome]) -> bool:
    variable, meanings = name.variable, draft.meaning.operations(name)
    if all(isinstance(each, op.Constant) for each in meanings):
        return any(integer_in(each) not in (WARP, WARP - 1) for each in meanings)
    if not variable:
        return not all(isinstance(each, op.Builtin) and each.name == "threadIdx" for each in meanings)
    if any((seen := each.frame.seen.get(name)) and seen.value is not None for each in contexts):
        return True
    value = variable.value if variable.storage == "local" else None
    return bool(value and not value.contains(name) and _rests_on_settings(draft, value, contexts))
