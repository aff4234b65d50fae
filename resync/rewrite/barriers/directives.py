"""Keeps `#if` whole where code is cut, and the arms that this build does not take under their guards."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import partial

from resync.model.nodes import Declare, Loop, Statement
from resync.rewrite.text.draft import DEFINITION, PRAGMA, Draft, Obstacle
from resync.rewrite.text.guards import Guard
from resync.rewrite.text.layout import CONDITIONAL, Item
from resync.rewrite.text.style import FIXED
from resync.syntax.lexing import blank_comments, words_in

_OTHER_TARGET = re.compile(r"(?m)^\s*#\s*(?:el|if(?!\s+0\b))")
_CONTROL = re.compile(r"\b(?:__syncthreads|return|goto)\b")
_DEPTHS = {"if": 1, "el": 0, "endif": -1}


@dataclass(eq=False, repr=False)
class Directive(Item):
    """An `#if`, `#else` or `#endif` of a group with a live arm. It is the last line of the lead."""

    depth: int = 0  # what it adds to that of the groups around


class DeadCode(Item):
    """Statements that only other builds have."""


def _code(lines: list[str]) -> str:
    return blank_comments("\n".join(lines).replace(FIXED, ""))


def _has_statements(lines: list[str]) -> bool:
    return bool(re.search(r"(?m)^\s*[^#\s]", re.sub(r"\\\n", " ", _code(lines))))


def check_dead_code(draft: Draft, item: Item) -> None:
    """An arm for HIP or an old target gets no rounds of its own, so it must not need the same repair."""
    code, open_texts = _code(item.lead), (
        draft.source[arm.start : arm.end] for arm in draft.open_arms if not arm.is_live
    )
    if _OTHER_TARGET.search(code) and _CONTROL.search(code) and not any(map(_CONTROL.search, open_texts)):
        raise Obstacle(
            "an `#if` arm for another target has a barrier or a jump of its own",
            "move that out of the `#if`, or remove the arm",
        )


def check_definitions(draft: Draft, item: Item) -> None:
    """Guards are repeated, and guarded statements change places, so each macro has to keep its meaning among them."""
    start, end = draft.function.span(item.statement)[1:] if item.statement else (0, 0)
    if DEFINITION.search(_code(item.lead)) or any(start <= at < end for at in draft.definitions):
        raise Obstacle("a macro changes its meaning in the code that has to be cut", "define it ahead of the function")


def take_directives(item: Item, guard: Guard) -> list[Item]:
    """Make items of the directives and the dead code above a statement."""
    found: list[Item] = []
    lead, position = item.lead, 0
    conditionals = _conditionals(lead)
    for index, depth in _unmatched(conditionals):
        is_code = _has_statements(lead[position:index])
        found += [DeadCode(lead[position:index], guard, keeps_line=True)] if is_code else []
        found.append(Directive([], guard, lead=lead[index if is_code else position : index + 1], depth=depth))
        position = index + 1
    if conditionals and _has_statements(lead[position : (end := conditionals[-1][0] + 1)]):
        found.append(DeadCode(lead[position:end], guard, keeps_line=True))
        position = end
    item.lead = lead[position:]
    return found


def take_vanished(draft: Draft, item: Item, guard: Guard) -> list[Item]:
    """Make an item of the macros above a statement that are empty or not in view, and may stand for statements."""
    if not guard or not item.lead or type(item.statement) is Statement:
        return []
    lines = _code(item.lead).split("\n")
    may_be_prefix = isinstance(item.statement, (Loop, Declare)) or "[[" in "".join(lines)  # a pragma or an attribute
    if may_be_prefix and draft.meaning.unsettled.vanished.isdisjoint(words_in(" ".join(lines))):
        return []
    end = max((at + 1 for at, line in enumerate(lines) if _has_statements([line])), default=0)
    code, item.lead = item.lead[:end], item.lead[end:]
    return [DeadCode(code, guard, keeps_line=True)] if code else []


def check_hints(draft: Draft, item: Item, guard: Guard) -> None:
    """What stands above a loop leaves the guard with it, which is right for a pragma and wrong for a statement."""
    words = re.findall(r"(?m)^\s*([A-Za-z_]\w*)", _code(item.lead).replace("\\\n", " ")) if guard else []
    is_known = partial(draft.unit.macro, offset=draft.function.declaration.end)
    if unseen := next(
        (word for word in words if not is_known(word) and not PRAGMA.match(word) and word != "_Pragma"), None
    ):
        raise Obstacle(f"`{unseen}` is not in view, and may be a statement or a pragma", "add its header with `-I`")


def _conditionals(lead: list[str]) -> list[tuple[int, int]]:
    """The last line of each, and what it adds to the depth."""
    found, lines = [], _code(lead).split("\n")
    for index, line in enumerate(lines):
        if directive := CONDITIONAL.match(line):
            last = next((at for at in range(index, len(lines)) if not lines[at].endswith("\\")), index)
            found.append((last, _DEPTHS[directive[1]]))
    return found


def _unmatched(conditionals: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Less the groups that begin and end among them."""
    found: list[tuple[int, int]] = []
    for each in conditionals:
        openers = [at for at, (_, depth) in enumerate(found) if depth > 0]
        if each[1] < 0 and openers:
            del found[openers[-1] :]
        else:
            found.append(each)
    return found


def depth_of(items: list[Item]) -> int:
    return sum(item.depth for item in items if isinstance(item, Directive))


def has_conditional_collective(items: list[Item]) -> bool:
    return any(item.role == "collective" and depth_of(items[:at]) for at, item in enumerate(items))


def free_directives(items: list[Item]) -> None:
    """Take a group out from under its guard if it spans a cut. Each of its arms then has guards of its own."""
    unclosed: list[list[int]] = []
    for at, item in enumerate(items):
        if not isinstance(item, Directive) or not (item.depth > 0 or unclosed):
            continue
        if item.depth > 0:
            unclosed.append([])
        unclosed[-1].append(at)
        if item.depth < 0:
            group = unclosed.pop()
            inside = [each for each in items[group[0] : at + 1] if each.role != "early"]
            if any(each.frees_arms for each in inside):
                for each in inside:
                    each.guard = ()
            elif any(each.guard != item.guard or each.ends_run or each.role == "collective" for each in inside):
                for directive in group:
                    items[directive].guard = ()
