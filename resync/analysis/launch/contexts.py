"""The instances and blocks that a function is run with, if nothing has called it."""

from __future__ import annotations

from typing import NamedTuple

from resync.analysis.launch.launches import Launch
from resync.analysis.symbolic.geometry import Geometry
from resync.model.survey import Survey
from resync.semantics.scopes import Argument, Candidate, Instance
from resync.semantics.signatures import instance_of
from resync.semantics.types import Number, Vector
from resync.syntax.outline import Declaration

_MOST_FOR_FINDINGS, _MOST_FOR_PROOFS = 3, 12  # launches of a kernel that are told apart


class Context(NamedTuple):
    entry: Instance
    geometry: Geometry


def contexts(survey: Survey, generic: Instance, launches: list[Launch], is_strict: bool) -> list[Context]:
    definition = generic.declaration
    rows, layers = (None if definition in each else 1 for each in (survey.using_rows, survey.using_layers))
    if not is_strict and definition not in survey.naming_rows:  # it may just pass all of `threadIdx` on
        rows = layers = 1
    if is_strict and generic.head.is_kernel:
        launches = _as_host_reads_them(survey, definition, launches)
    if not generic.head.is_kernel or not launches:
        return [Context(generic, Geometry((None, rows, layers), assumed=not generic.head.is_kernel))]
    found: dict[object, Context] = {}
    for launch in launches if is_strict else _read_right(survey, definition, launches):
        entry, (x, y, z) = launch.kernel or generic, launch.block
        geometry = Geometry(launch.proven_block if is_strict else (x, y or rows, z or layers))
        key = (
            entry
            if is_strict
            else tuple(Number if isinstance(each, (Number, Vector)) else each for each in entry.arguments)
        )
        found.setdefault((geometry, key), Context(entry, geometry))
    return _fewer(generic, list(found.values()), is_strict)


def _as_host_reads_them(survey: Survey, kernel: Declaration, launches: list[Launch]) -> list[Launch]:
    """They were read with `__CUDA_ARCH__` defined, which it is not where they are compiled."""
    names = survey.of_host_pass
    if names and any(not names.isdisjoint(each.all_words) for each in survey.launchers(kernel)):
        blocks = ([1 if extent == 1 else None for extent in each.proven_block[1:]] for each in launches)
        launches = [each._replace(proven_block=(None, y, z)) for each, (y, z) in zip(launches, blocks, strict=True)]
    return [*launches, Launch(kernel.span)] if kernel.name in names else launches


def _read_right(survey: Survey, kernel: Declaration, launches: list[Launch]) -> list[Launch]:
    """A program that gives the kernel other macros has its launches checked in a build of its own."""
    project, names = survey.project, {macro.name for macro in kernel.macros}

    def is_misread(launch: Launch) -> bool:
        misreadings = project.misread.get(launch.span.path, ())
        return any(kernel.unit in project.closure(project.units[e.header]) and names & e.names for e in misreadings)

    return [each for each in launches if not is_misread(each)] or launches


def _fewer(generic: Instance, every: list[Context], is_strict: bool) -> list[Context]:
    """To join two blocks gives one of unknown size, in which a finding may rest on a size that no launch has."""
    if len(every) <= (_MOST_FOR_PROOFS if is_strict else _MOST_FOR_FINDINGS):
        return every
    blocks = dict.fromkeys(each.geometry for each in every)
    if is_strict or len(blocks) > _MOST_FOR_FINDINGS:
        return [_joined(generic, every)]
    return [_joined(generic, [each for each in every if each.geometry == block]) for block in blocks]


def _joined(generic: Instance, every: list[Context]) -> Context:
    """What they all have in common."""
    x, y, z = (
        each[0] if len(set(each)) == 1 else None for each in zip(*(c.geometry.extents for c in every), strict=True)
    )
    first = every[0].entry
    columns = zip(generic.arguments, *(each.entry.arguments for each in every), strict=False)
    arguments: tuple[Argument, ...] = tuple(given[0] if len(set(given)) == 1 else any_ for any_, *given in columns)
    return Context(instance_of(Candidate(first.declaration, first.parent or generic), arguments), Geometry((x, y, z)))
