"""Locals that only some builds declare. A cut must leave each name meaning what it did, in every build."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import product

from resync.model.nodes import Declare, Name, Variable
from resync.model.project import Project
from resync.rewrite.barriers.directives import DeadCode
from resync.rewrite.moves.shadowing import scope_of
from resync.rewrite.text.draft import Draft, Obstacle, blaming
from resync.rewrite.text.layout import Item
from resync.rewrite.text.style import FIXED
from resync.semantics.meaning import Meaning
from resync.syntax.lexing import words_in


def undeclare(variable: Variable, items: list[Item]) -> None:
    """It has moved out of its `#if`, so the arms that declare it alike now assign to it."""
    declares = re.compile(rf"^([{FIXED}\s]*)(?:const\s+)?{re.escape(variable.type.base)}\s+(?={variable.name}\s*=)")
    for item in (each for each in items if isinstance(each, DeadCode)):
        item.lines = [declares.sub(r"\1", line) for line in item.lines]


def check_all_may_declare(draft: Draft, variables: Sequence[Variable]) -> None:
    """Out of its `#if`, it would hide what the name means in the other builds, and need its type there."""
    for variable, twin in product(variables, draft.meaning.twins()):
        uses = set(map(draft.function.span, variable.uses))
        types = [word for word in words_in(variable.type.base) if _declares(draft.meaning.semantics.project, word)]
        meant = (each.variable for each in twin.function.body.find(Name) if twin.function.span(each) in uses)
        is_hiding = any(not each or _is_read_here(draft, twin, each) for each in meant)
        has_it = draft.function.span(variable) in map(twin.function.span, twin.function.body.find(Variable))
        if not has_it and (is_hiding or not all(_declares(twin.semantics.project, each) for each in types)):
            raise _obstacle(variable)


def check_none_is_cut_off(draft: Draft, cuts: list[int], items: list[Item]) -> None:
    """What other builds declare under a guard goes out of scope at the next cut. `cuts` are offsets in the file."""
    guarded = "".join("".join(each.lines) for each in items if isinstance(each, DeadCode) and each.guard)
    for twin in draft.meaning.twins() if guarded else ():
        for declaration in twin.function.body.find(Declare):
            _, start, end = twin.function.span(declaration)
            cut = min((each for each in cuts if each > start), default=len(draft.source))
            for variable in declaration.variables if draft.source[start:end].splitlines()[0] in guarded else ():
                if not _is_read_here(draft, twin, variable) and _is_needed_past(twin, variable, cut):
                    with blaming(twin.function, declaration):
                        raise _obstacle(variable)


def _is_needed_past(twin: Meaning, variable: Variable, cut: int) -> bool:
    span = twin.function.span
    lasts = twin.is_pointed_at(variable) or twin.ends_with_effects(variable)
    return any(span(each).end > cut for each in (*variable.uses, *[scope_of(variable) or variable] * lasts))


def _is_read_here(draft: Draft, twin: Meaning, variable: Variable) -> bool:
    return not draft.unit.code[twin.function.span(variable).start].isspace()


def _declares(project: Project, word: str) -> bool:
    return word in project.classes_by_name or word in project.members_by_word


def _obstacle(variable: Variable) -> Obstacle:
    return Obstacle(
        f"`{variable.name}` is declared under an `#if`, and has to cross the barrier",
        "declare it ahead of the guard, and only assign to it here",
    )
