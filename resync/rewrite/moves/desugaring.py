"""Spells out what the compiler makes of a range-`for` or a structured binding, so that its parts can move."""

from __future__ import annotations

from functools import partial

from resync.model.nodes import Declare, Loop, Name
from resync.rewrite.text.blocks import extend_block
from resync.rewrite.text.draft import Draft, Obstacle, Unprepared
from resync.rewrite.text.guards import one_line
from resync.semantics import operations as op
from resync.semantics.overloads import is_lvalue


def with_iterators(draft: Draft, loop: Loop) -> Exception:
    assert isinstance(loop.setup, Declare)
    whole, first, last = loop.setup.variables
    meaning = draft.meaning
    edges = [each for variable in (first, last) if variable.value for each in meaning.operations(variable.value)]
    has_members = all(isinstance(each, op.Invoke) and each.receiver for each in edges)
    if not has_members or meaning.types(first) != meaning.types(last) or meaning.ends_with_effects(whole):
        return Obstacle("threads may go through ranges of different lengths", "write it as a loop over an index")
    return Unprepared(partial(_spell_out_range, loop))


def _spell_out_range(loop: Loop, draft: Draft) -> None:
    assert isinstance(loop.setup, Declare)
    source, element = loop.setup.variables[0].value, loop.element
    assert source
    assert element
    text, at, end = one_line(draft.text(source)), draft.fresh("at", "position"), draft.fresh("end", "last")
    name = text if isinstance(source, Name) else draft.fresh("range", "items")
    is_place = all(map(is_lvalue, draft.meaning.operations(source)))
    expanded = draft.function.expansion.text
    start, colon = draft.range_of(element.start, element.start + 1)[0], expanded.rindex(":", 0, element.end)
    declared = draft.text_of(start, draft.range_of(colon, colon + 1)[0]).strip()
    close = expanded.rindex(")", 0, loop.body.start)
    head = f"auto {at} = {name}.begin(), {end} = {name}.end(); {at} != {end}; ++{at}"
    draft.replace_range(start, draft.range_of(close, close + 1)[0], head)
    extend_block(draft, loop.body, [f"{declared} = *{at};"], [])
    draft.surround(loop, [] if name == text else [f"auto{'&' * is_place} {name} = {text};"])


def with_references(draft: Draft, binding: Declare) -> Exception:
    fields = [
        {_field_name(each) for each in draft.meaning.operations(part.value)}
        for part in binding.variables[1:]
        if part.value
    ]
    if any(len(names) > 1 or None in names for names in fields):
        return Obstacle(
            "a structured binding cannot be declared first and bound later",
            "keep the object in a variable, and name its members",
        )
    return Unprepared(partial(_spell_out_binding, binding, [str(names.pop()) for names in fields]))


def _field_name(part: op.Operation) -> str | None:
    return part.name if isinstance(part, op.Field) and not part.overlaps else None


def _spell_out_binding(binding: Declare, fields: list[str], draft: Draft) -> None:
    whole, *parts = binding.variables
    name, expanded = draft.fresh("_and_".join(each.name for each in parts)), draft.function.expansion.text
    draft.replace_range(*draft.range_of(expanded.rindex("[", 0, parts[0].start), whole.declarator_end), name)
    draft.surround(
        binding, after=[f"auto& {part.name} = {name}.{field};" for part, field in zip(parts, fields, strict=True)]
    )
