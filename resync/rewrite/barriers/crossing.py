"""Finds the declarations that are needed on both sides of a cut, and takes them out of their guards."""

from __future__ import annotations

from bisect import bisect_left
from math import inf

from resync.model.nodes import Block, Declare, Label, Node, Statement, Variable
from resync.rewrite.barriers.directives import free_directives
from resync.rewrite.barriers.other_locals import (
    check_all_may_declare,
    check_none_is_cut_off,
    is_among_constants,
    undeclare,
)
from resync.rewrite.barriers.state import State
from resync.rewrite.moves.desugaring import with_references
from resync.rewrite.moves.masking import mask_operands
from resync.rewrite.moves.setups import one_by_one
from resync.rewrite.text.blocks import MacroRun
from resync.rewrite.text.draft import Obstacle
from resync.rewrite.text.layout import Item
from resync.syntax.lexing import IDENTIFIER, comments


class Crossings:
    def __init__(self, state: State) -> None:
        self.state, self.draft, self.lifter = state, state.draft, state.lifter
        self.scope: Node = state.body  # the block that lifted declarations end up in
        self.guarded_since: Node = state.body  # none of them moves above this
        self.has_dead_code = False  # under a guard, so far
        self.twins: list[Variable] = []  # lifted from under an `#if`, whose other arms may declare them too

    def among(self, statements: list[Statement]) -> set[Statement]:
        """The declarations that something needs after the next cut."""
        found, needed, before_directives = set[Statement](), set[Variable](), self.before_freed_directives(statements)
        cut: int | None = None
        for statement in reversed(statements):
            cut = statement.end if statement in before_directives else cut
            for part in statement.statements if isinstance(statement, MacroRun) else [statement]:
                if isinstance(part, Declare) and cut is not None and self.outlives(part, cut, needed):
                    found.add(statement)
                    needed |= self.needs(part)
                    cut = statement.start if self.may_be_left_in_place(part) else cut
            if self.cuts(statement):
                cut = statement.start
        return found

    def cuts(self, statement: Statement) -> bool:
        is_left = bool(self.state.captured_in(statement)) or self.state.is_uniform_break(statement)
        return statement in self.state.holders or isinstance(statement, Label) or is_left

    def freed_directives(self, statements: list[Statement]) -> list[int]:
        """An `#if` with a cut inside comes out from under the guard, which then ends at each of its directives."""
        cuts = [self.state.function.span(each).start for each in statements if self.cuts(each)]
        groups = (
            own for own in self.draft.unit.file.groups.values() if any(own[0].start < at < own[-1].start for at in cuts)
        )
        return [directive.start for group in groups for directive in group]

    def before_freed_directives(self, statements: list[Statement]) -> set[Statement]:
        if not self.draft.has_conditionals:
            return set()
        starts = [self.state.function.span(each).start for each in statements]
        places = {bisect_left(starts, each) for each in self.freed_directives(statements)}
        return {statements[at - 1] for at in places if 0 < at < len(statements)}

    def outlives(self, declaration: Declare, cut: int, needed: set[Variable]) -> bool:
        is_constant = all(variable.storage == "constant" for variable in declaration.variables)
        if is_constant and not (declaration.variables and self.is_conditional(declaration)):
            return True  # types and template arguments name these where no use is recorded
        return any(
            variable in needed
            or any(use.start >= cut for use in variable.uses)
            or self.draft.meaning.is_pointed_at(variable)
            or self.draft.meaning.ends_with_effects(variable)
            for variable in declaration.variables
        )

    def reach(self, statement: Statement) -> float:
        """The offset up to which what it declares has to be in scope."""
        if not isinstance(statement, Declare):
            return inf if isinstance(statement, MacroRun) else 0
        meaning, variables = self.draft.meaning, statement.variables
        is_plain = all(
            each.storage == "local" and not meaning.is_pointed_at(each) and not meaning.ends_with_effects(each)
            for each in variables
        )
        last = max((use.end for each in variables for use in each.uses), default=0)
        return last if variables and is_plain and not self.draft.has_conditionals else inf

    def is_harmless(self, statement: Statement) -> bool:
        """A declaration that all threads may run, in the scope that it has always had."""
        if not isinstance(statement, Declare) or statement.parent is not self.scope:
            return False
        ends_quietly = not any(map(self.draft.meaning.ends_with_effects, statement.variables))
        return ends_quietly and self.lifter.can_stay(statement) and not self.draft.gotos

    def needs(self, declaration: Declare) -> set[Variable]:
        """The variables that have to move with a declaration."""
        is_whole = self.lifter.is_free(declaration) or any(map(self.lifter.obstacle_to_split, declaration.variables))
        function, start = self.state.function, declaration.start
        values = [] if is_whole else [each.value for each in declaration.variables if each.value]
        # Types and template arguments are kept as text, so what they name has no node.
        words = (
            word[0]
            for word in IDENTIFIER.finditer(function.expansion.text, start, declaration.end)
            if not any(each.start <= word.start() < each.end for each in values)
        )
        visible = (each for word in words for each in function.names.get(word, ()) if each.start <= start < each.end)
        return {each.declared for each in visible if isinstance(each.declared, Variable)}

    def may_be_left_in_place(self, declaration: Declare) -> bool:
        """Outside the guard, where it parts the guarded statements before it from those after."""
        is_free = self.lifter.is_free(declaration) and not self.draft.meaning.effects(declaration).reads
        is_whole = not is_free and any(map(self.lifter.obstacle_to_split, declaration.variables))
        return is_whole or self.frees_its_arms(declaration)

    def frees_its_arms(self, declaration: Declare) -> bool:
        """Its whole `#if` can leave the guard, and keep the scope that it has."""
        is_in_scope = self.draft.has_conditionals and declaration.parent is self.scope
        return is_in_scope and is_among_constants(self.draft, declaration)

    def stays(self, declaration: Declare) -> bool:
        """It cannot be split, but all threads can run it."""
        return self.lifter.can_stay(declaration) and any(map(self.lifter.obstacle_to_split, declaration.variables))

    def is_conditional(self, declaration: Declare) -> bool:
        """It would move out of an `#if`."""
        draft, span = self.draft, self.state.function.span
        since = max(span(self.scope).start, span(self.guarded_since).start)
        return draft.has_conditionals and draft.unit.is_conditional(draft.range(declaration)[0], since)

    def lift(self, item: Item, declaration: Declare) -> list[Item]:
        lifter, variables, missing = self.lifter, declaration.variables, self.state.idle.missing
        if self.is_conditional(declaration) and self.frees_its_arms(declaration):
            item.lines, item.guard, item.frees_arms = self.draft.lines(declaration), (), True
            return [item]
        self.widen_scope(declaration)
        is_conditional, item.keeps_line = self.is_conditional(declaration), False
        if is_conditional:
            check_all_may_declare(self.draft, variables)
        is_free = lifter.is_free(declaration) and not is_conditional
        is_static = variables and all(variable.storage != "local" for variable in variables)
        if is_free or (is_static and not self.has_dead_code if is_conditional else self.stays(declaration)):
            missing.update(v for v in variables if v.storage == "local" and not (is_free and v.value))
            item.lines, item.guard, item.role = self.draft.lines(declaration), (), "early" if is_free else "work"
            return [item]
        return (
            [item]
            if not is_conditional and self.mask(item, declaration)
            else self.split(item, declaration, is_conditional)
        )

    def widen_scope(self, declaration: Declare) -> None:
        for variable in declaration.variables:
            if self.draft.meaning.ends_with_effects(variable):
                raise Obstacle(
                    f"`{variable.name}` may have a destructor, which would run at a different time",
                    "end its scope before the barrier, or add the header of its type with `-I`",
                )
            if variable.name:
                self.lifter.widen_scope(variable, self.scope)
        if not declaration.variables:
            self.lifter.namesakes.check(declaration, self.scope)

    def mask(self, item: Item, declaration: Declare) -> bool:
        """If it cannot be split, idle threads may yet run it on zeros."""
        idle, variables = self.state.idle, declaration.variables
        is_whole = any(map(self.lifter.obstacle_to_split, variables))
        is_constant = any(map(self.lifter.is_needed_as_constant, variables))
        if not is_whole or is_constant or not mask_operands(self.draft, idle, declaration, item.guard):
            return False
        idle.skip(declaration)
        idle.missing.update(variables)
        item.lines, item.guard = self.draft.lines(declaration), ()
        return True

    def split(self, item: Item, declaration: Declare, is_conditional: bool) -> list[Item]:
        lifter, variables, missing = self.lifter, declaration.variables, self.state.idle.missing
        if not variables or any(variable.storage != "local" for variable in variables):
            raise Obstacle("a declaration under an `#if` has to cross the barrier", "declare it ahead of the `#if`")
        if (
            variables[1:]
            and isinstance(declaration.parent, Block)
            and any(map(lifter.is_needed_as_constant, variables))
        ):
            raise one_by_one(declaration)
        if not variables[0].name:
            raise with_references(self.draft, declaration)
        remarks = [comment[0] for comment in comments(self.draft.text(declaration))]
        declared, item.lines = lifter.split(declaration)
        item.lead += [remark for remark in remarks if remark not in "\n".join(declared + item.lines)]
        item.statement = None
        missing.update(variables)
        self.state.idle.skip(declaration)
        if is_conditional:
            self.twins += variables
        return [Item(declared, role="early"), item]

    def settle_dead_code(self, statements: list[Statement], crossing: set[Statement], items: list[Item]) -> None:
        free_directives(items)
        undeclare(self.draft, [each for each in self.twins if each.parent in statements], items)
        if self.draft.open_arms:
            kept = (each for each in crossing if isinstance(each, Declare) and self.may_be_left_in_place(each))
            cuts = [self.state.function.span(each).start for each in (*filter(self.cuts, statements), *kept)]
            check_none_is_cut_off(self.draft, [*cuts, *self.freed_directives(statements)], items)
