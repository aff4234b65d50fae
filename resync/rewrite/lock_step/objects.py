"""Stores that may call an overloaded operator, and so cannot be split as arithmetic is."""

from __future__ import annotations

from resync.model.functions import Function
from resync.model.names import is_scalar
from resync.model.nodes import Assign, Type
from resync.model.survey import Survey
from resync.rewrite.draft import Obstacle
from resync.syntax.lexing import words_in
from resync.syntax.outline import Declaration
from resync.syntax.vocabulary import VECTOR_BYTES


def updated_object(survey: Survey, function: Function, store: Assign) -> Type | None:
    """The type of a cell that an overloaded `+=` or the like may update. Such a type need not have `+`."""
    names = survey.names(function.declaration.unit)
    cell = names.type_of(store.target, function)
    if cell and (is_scalar(cell) or not cell.is_value):
        return None
    if cell and (cell.name in VECTOR_BYTES or names.classes(cell.name)):
        is_volatile = cell.volatile
    else:  # a template's argument, say: it may be any class of a program that holds this function
        spelling = f"{store.operator}=" if store.value else store.operator * 2
        overloads = _in_programs_with(survey, function, f"operator{spelling}")
        takes_volatile = any("volatile" in words_in(each.code.partition("{")[0]) for each in overloads)
        if not (takes_volatile if cell and cell.volatile else overloads):
            return None
        is_volatile = cell.volatile if cell else takes_volatile
    if not store.operator:
        source = names.type_of(store.value, function) if store.value else None
        if not (is_volatile and source and source.volatile):
            return None
    if is_volatile or not store.value:  # a volatile object cannot even be copied
        raise Obstacle(f"`{function.text(store.target)}` may have an overloaded operator that both loads and stores")
    return cell or Type("auto")


def _in_programs_with(survey: Survey, function: Function, name: str) -> list[Declaration]:
    project = survey.project
    candidates = project.functions_by_name.get(name)
    if not candidates:
        return []
    closures = (project.closure(unit) for unit in project.units.values())
    programs = [closure for closure in closures if function.declaration.unit in closure]
    return [each for each in candidates if any(each.unit in program for program in programs)]
