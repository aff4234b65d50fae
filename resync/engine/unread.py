"""Code that may synchronize, and that the analysis never saw."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

from resync.engine.results import Skipped
from resync.model.project import Project
from resync.model.survey import Survey, calls_in_device_lambda, is_called_unnamed, may_run_on_device
from resync.source import Span
from resync.syntax.files import File
from resync.syntax.lexing import LITERAL, comments, words_in
from resync.syntax.outline import Outline
from resync.syntax.preprocessor import Unit
from resync.syntax.primitives import PRIMITIVES
from resync.syntax.vocabulary import ON_DEVICE, SYNCHRONIZES

_BUILT_IN = "|".join(row.name for row in PRIMITIVES if row.synchronizes and not row.library)
_CALLS = re.compile(rf"{LITERAL}|\b({_BUILT_IN})\s*\(")
_NOT_ASCII = re.compile(rf"{LITERAL}|([\x80-\xff]+)")


def unread_code(survey: Survey) -> Iterator[Skipped]:
    project = survey.project
    yield from _unread_files(project)
    for unit, outline in project.outlines.items():
        if unit.path in project.files:
            yield from _stray_calls(unit, outline)
            yield from _calls_off_device(unit, outline)
            yield from _calls_in_device_lambdas(survey, outline)
            yield from _foreign_characters(unit)
    for unit in project.all_units.values():
        if unit.path in project.files:
            yield from _undefined_aliases(project, unit)
            yield from _unclosed(unit.file)


def _unread_files(project: Project) -> Iterator[Skipped]:
    for path, unit in project.all_units.items():
        is_in_program = unit in project.outlines
        if unit.problem and (unit.file.is_too_large or unit.file.shows_cuda or is_in_program):
            named = (top for top in project.units.values() if top.path in project.files)
            if path in project.files or any(unit in project.closure(top) for top in named):
                yield Skipped(Span(path, 0, 0), unit.problem)


def _unclosed(file: File) -> Iterator[Skipped]:
    """An `#if` or a comment that never ends hides the rest of the file."""
    if not file.shows(SYNCHRONIZES):
        return
    for first, *rest in file.groups.values():
        if not rest or rest[-1].keyword != "endif":
            yield Skipped(Span(file.path, first.start, first.end), f"this `#{first.keyword}` has no `#endif`")
    for last in list(comments(file.text))[-1:] if "/*" in file.text.rpartition("*/")[2] else ():
        if last[0].startswith("/*") and not last[0].endswith("*/"):
            yield Skipped(Span(file.path, last.start(), last.start() + 2), "this comment is never closed")


def _stray_calls(unit: Unit, outline: Outline) -> Iterator[Skipped]:
    if not unit.file.shows(SYNCHRONIZES):
        return
    position = 0
    for start, end in [*sorted((d.start, d.end) for d in outline.functions), (len(unit.code), 0)]:
        stray = next((match for match in _CALLS.finditer(unit.code, position, start) if match[2]), None)
        if stray:
            yield Skipped(Span(unit.path, *stray.span(2)), f"`{stray[2]}` is in no function that could be read")
        position = max(position, end)


def _calls_off_device(unit: Unit, outline: Outline) -> Iterator[Skipped]:
    """Only device code is analysed, and what marks a function as that may be a macro that is not in view."""
    for function in outline.functions:
        if function.has_body and function.head and not may_run_on_device(function) and "__" in function.code:
            calls = _CALLS.finditer(unit.code, function.start + function.code.find("{"), function.end)
            if call := next((match for match in calls if match[2]), None):
                reason = f"`{function.name}` calls `{call[2]}`, but is not seen to be `__global__` or `__device__`"
                if "__device__" in function.code:
                    reason = f"`{call[2]}` is in a device lambda of the host function `{function.name}`"
                yield Skipped(Span(unit.path, *call.span(2)), reason)


def _calls_in_device_lambdas(survey: Survey, outline: Outline) -> Iterator[Skipped]:
    for host in (each for each in outline.functions if each in survey.synchronizing and each not in survey.relevant):
        callees = (each for word in sorted(host.all_words) for each in survey.namesakes(word, host.unit))
        helpers = (each for each in callees if each in survey.synchronizing and each.head and each.head.on_device)
        names = (each.name for each in helpers if each.head and not each.head.is_kernel and not is_called_unnamed(each))
        if host.shows(ON_DEVICE) and (name := next((n for n in names if calls_in_device_lambda(host, n)), None)):
            yield Skipped(host.span, f"`{name}` synchronizes, in a device lambda of the host function `{host.name}`")


def _foreign_characters(unit: Unit) -> Iterator[Skipped]:
    """Text that is pasted from a page brings no-break spaces, which would be read as part of the next name."""
    if unit.text.isascii() or not unit.file.shows_cuda:
        return
    bodies = [(macro.body, macro.span.start) for macro in unit.defined if macro.span and macro.shows(SYNCHRONIZES)]
    for code, start in [(unit.code, 0), *bodies]:
        for match in _NOT_ASCII.finditer(code):
            characters = (match[2] or "").encode("latin-1").decode(errors="replace")
            if odd := next((each for each in characters if not f"_{each}".isidentifier()), None):
                name = (
                    "a byte that is not UTF-8" if odd == "\ufffd" else f"U+{ord(odd):04X} {unicodedata.name(odd, '')}"
                )
                span = Span(unit.path, start + match.start(), start + match.end())
                yield Skipped(
                    span, f"{name.strip()} stands outside any comment or string, and hides the code beside it"
                )
                return


def _undefined_aliases(project: Project, unit: Unit) -> Iterator[Skipped]:
    """A fragment that the host program joins to its macros at run time."""
    aliases = project.aliases
    if not aliases.out_of_sight(unit.file):
        return
    code = re.sub(LITERAL, lambda text: " " * len(text[0]), unit.code if unit.includer else unit.file.uncommented)
    used = words_in(code)
    missing = (used & aliases.synchronizing.keys()) - unit.macro_names(used) - project.functions_by_name.keys()
    own = {each.macro.name for each in unit.file.directives if each.macro}
    for name in sorted(missing):
        macro = aliases.nearest(name, unit.path)
        use = rf"[;{{}})]\s*({name})\s*[;(]" if macro.parameters is None else rf"(?<![\w.>:])({name})\s*\("
        if macro.span and name not in own and (match := re.search(use, code)):
            home = macro.span.path.name
            is_foreign = macro.span.path.suffix == ".hip" != unit.path.suffix
            advice = "define it with `-D`" if is_foreign else f"try `-- -include {home}`"
            reason = f"`{name}` synchronizes as {home} defines it, but is not defined here; {advice}"
            yield Skipped(Span(unit.path, *match.span(1)), reason)
            return
