"""From the verdicts of launches to what is proved of each fix.

A fix is proved if each of its edits ran in a launch that passed, and no launch that holds it differs or fails.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from resync.engine import Transaction
from resync.source import Edit
from resync.syntax.files import File
from resync.syntax.lexing import words_in
from resync.syntax.vocabulary import SYNCHRONIZES
from resync.validate.extract.edits import Change, Comparison
from resync.validate.outcomes import Cause, Place, Result
from resync.validate.proving import Proofs
from resync.validate.scope import Scope

_CONDITIONALS = ("if", "ifdef", "ifndef", "elif", "else", "endif")


class Standing(NamedTuple):
    """Of one fix, or of one function that was changed by hand."""

    place: Place
    function: str
    edits: int
    ran: int
    cause: Cause | None  # why it is not proved
    users: Sequence[Result]


def standings_of_fixes(scope: Scope, proofs: Proofs, fixes: Sequence[Transaction]) -> list[Standing]:
    comparisons = [each for each in proofs.comparisons.values() if isinstance(each, Comparison)]
    found = []
    for fix in fixes:
        changes = [change for each in comparisons for change in _made_by(scope, each, fix.edits)]
        is_dead = any(_is_in_dead_arm(scope, comparisons, edit) for edit in fix.edits)
        span = fix.findings[0].span
        place = Place(str(span.path), scope.session.source(span.path).line(span.start))
        standing = _standing(proofs, place, fix.findings[0].function, changes)
        is_overruled = standing.cause in (None, Cause.NO_USER)
        cause = Cause.TOOLS if not comparisons else Cause.DEAD_ARM if is_dead and is_overruled else standing.cause
        found.append(standing._replace(cause=cause))
    return found


def standings_of_functions(proofs: Proofs) -> list[Standing]:
    by_place = defaultdict(list)
    for comparison in proofs.comparisons.values():
        for change in comparison.changes.values() if isinstance(comparison, Comparison) else ():
            if change.new_sites and change.new:
                by_place[change.place, change.new.name].append(change)
    return [_standing(proofs, place, name, changes) for (place, name), changes in by_place.items()]


def _standing(proofs: Proofs, place: Place, function: str, changes: Sequence[Change]) -> Standing:
    places = {change.place for change in changes}
    users = [proof for proof in proofs.each if proof.involves & places]
    edits = {site.identity for change in changes for site in change.new_sites}
    ran = edits & {identity for proof in users if proof.result.passed for identity in proof.ran}
    results = [proof.result for proof in users]
    return Standing(place, function, len(edits), len(ran), _cause(results, ran == edits), results)


def _cause(users: Sequence[Result], all_ran: bool) -> Cause | None:
    if any(user.outcome.is_against for user in users):
        return Cause.FAULTED
    if all_ran and any(user.passed for user in users):
        return None
    causes = {user.outcome.cause for user in users}
    return next((each for each in Cause if each in causes), Cause.NOT_REACHED if users else Cause.NO_USER)


def _made_by(scope: Scope, comparison: Comparison, edits: Sequence[Edit]) -> Iterator[Change]:
    """The changes to the declarations that hold an edit, or that use a macro which does."""
    listing, files = comparison.original.listing, {file.path: file for file in comparison.original.version.files}
    edits = [edit for edit in edits if edit.path in files]
    if not edits:
        return
    spans = [(str(edit.path), _lines(scope, edit.path, edit.start, edit.end)) for edit in edits]
    macros = _using(files.values(), {name for edit in edits for name in _macros_around(files[edit.path], edit)})
    for change in comparison.changes.values():
        if item := change.old:
            lines, source = listing.lines_of(item), scope.session.source(Path(item.place.file))
            holds = any(
                file == item.place.file and own.start < lines.stop and lines.start < own.stop for file, own in spans
            )
            if holds or (macros and macros & words_in(" ".join(map(source.line_text, lines)))):
                yield change


def _lines(scope: Scope, path: Path, start: int, end: int) -> range:
    source = scope.session.source(path)
    return range(source.line(start), source.line(max(start, end - 1)) + 1)


def _macros_around(file: File, edit: Edit) -> list[str]:
    return [
        each.macro.name for each in file.directives if each.macro and each.start <= edit.end and edit.start <= each.end
    ]


def _using(files: Iterable[File], names: set[str]) -> set[str]:
    """These macros, and those that expand them."""
    macros = [each.macro for file in files for each in file.directives if each.macro] if names else []
    while fresh := {macro.name for macro in macros if macro.words & names} - names:
        names |= fresh
    return names


def _is_in_dead_arm(scope: Scope, comparisons: Sequence[Comparison], edit: Edit) -> bool:
    programs = [each.original for each in comparisons]
    file = next((file for each in programs for file in each.version.files if file.path == edit.path), None)
    if not file or _macros_around(file, edit):
        return False
    edges = [each for each in file.directives if each.keyword in _CONDITIONALS]
    start = max((each.end for each in edges if each.end <= edit.start), default=0)
    end = min((each.start for each in edges if each.start >= max(edit.end, start)), default=len(file.text))
    if _is_twin(file, edit):
        return False
    has_code = any(line.strip()[:1] not in ("", "#") for line in file.uncommented[start:end].splitlines())
    return has_code and not any(
        each.listing.has_code_in(str(edit.path), _lines(scope, edit.path, start, end)) for each in programs
    )


def _is_twin(file: File, edit: Edit) -> bool:
    """A function's twin for older devices only has to take the same parameters."""
    before = (each for each in file.directives if each.keyword in _CONDITIONALS and each.end <= edit.start)
    tests = [each.rest for each in before if each.rest.strip()]
    return bool(tests) and "__CUDA_ARCH__" in tests[-1] and not SYNCHRONIZES.search(edit.text.decode("latin-1"))
