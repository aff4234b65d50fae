"""Locals that only some builds declare. A cut must leave each name meaning what it did, in every build."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise, product

from resync.model.nodes import Declare, Name, Statement, Variable, variables_named
from resync.model.project import Project
from resync.rewrite.barriers.directives import DeadCode
from resync.rewrite.moves.shadowing import scope_of
from resync.rewrite.moves.speculation import is_harmless
from resync.rewrite.text.draft import Draft, Obstacle, blaming
from resync.rewrite.text.layout import Item
from resync.rewrite.text.style import FIXED
from resync.semantics.declarations import is_deduced
from resync.semantics.meaning import Meaning
from resync.syntax.lexing import blank_comments, split_commas, words_in


def undeclare(draft: Draft, lifted: Sequence[Variable], items: list[Item]) -> None:
    """These have moved out of their `#if`, so the arms that declare them alike now assign to them.

    That goes by the text, since no build reads the arms for old devices.
    """
    heads = {variable.name: _head(draft, variable) for variable in lifted}
    for item, variable in product((each for each in items if isinstance(each, DeadCode)), lifted):
        declares = re.compile(rf"(?m)^[{FIXED} \t]*(?!else|return)(\w[\w:<>, \t*&]*[ \t*&])(?={variable.name}\b)")
        text = "\n".join(item.lines)
        code = blank_comments(text)
        for found in reversed([each for each in declares.finditer(code) if _is_outermost(code[: each.start()])]):
            head, declarators = _squeezed(found[1]), split_commas(code[found.end() :].partition(";")[0])
            names = [each[1] if (each := re.match(r"(\w+)\s*=(?!\s*\{)", one)) else "" for one in declarators]
            if any(heads.get(name) != head for name in names) or ("*" in head and names[1:]):
                raise _obstacle(variable)
            text = text[: found.start(1)] + text[found.end() :]
        item.lines = text.split("\n")


def _head(draft: Draft, variable: Variable) -> str | None:
    """Its type as it is written, if that text means the same in any arm."""
    declaration, written = variable.parent, variable.type
    if not isinstance(declaration, Declare) or is_deduced(written) or any(each.kind != "*" for each in written.layers):
        return None
    start, first, own = (draft.range(each)[0] for each in (declaration, declaration.variables[0], variable))
    return _squeezed(draft.source[start:first] + draft.source[own:].partition(variable.name)[0])


def _squeezed(head: str) -> str:
    """Less the `const` of the variable itself."""
    return "".join(re.sub(r"\bconst\b(?!.*\*)", "", head).split())


def _is_outermost(before: str) -> bool:
    return before.count("{") == before.count("}") and before.count("(") == before.count(")")


def is_among_constants(draft: Draft, declaration: Declare) -> bool:
    """Each arm of its `#if` has only declarations that read nothing, so that the whole of it needs no guard."""
    span, groups = draft.function.span, draft.unit.file.groups.values()
    around = [own for own in groups if span(draft.function.body).start < own[0].start < span(declaration).start]
    around = [own for own in around if span(declaration).end <= own[-1].start]
    if len(around) != 1:
        return False
    arms = [range(first.end, second.start) for first, second in pairwise(around[0])]
    return all(_declares_constants(draft, arm) for arm in arms)


def _declares_constants(draft: Draft, arm: range) -> bool:
    text = draft.unit.file.uncommented[arm.start : arm.stop]
    readings = [
        (meaning, each)
        for meaning in (draft.meaning, *draft.meaning.twins())
        for each in meaning.function.body.find(Statement)
        if meaning.function.span(each).start in arm
    ]
    is_read = "#" not in text and bool(readings or not text.strip())
    return is_read and all(isinstance(each, Declare) and _is_constant(meaning, each) for meaning, each in readings)


def _is_constant(meaning: Meaning, declaration: Declare) -> bool:
    effects, own = meaning.effects(declaration), declaration.variables
    is_closed = effects.reads.issubset(own) and not variables_named(declaration)
    return is_closed and is_harmless(effects, own) and not any(map(meaning.ends_with_effects, own))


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
