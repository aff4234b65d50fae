"""What a rewrite must not break in nvcc's pass over the host code.

That pass parses every device function under other `#if` arms, and compiles those that are `__host__` too.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from resync.model.functions import Function
from resync.model.host_pass import DEVICE_PASS, HostPass, read_for_host
from resync.model.nodes import Call, Lambda
from resync.model.project import Identity, Project
from resync.model.survey import Survey
from resync.semantics.meaning import Meaning
from resync.semantics.program import Semantics
from resync.syntax.lexing import words_in
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration
from resync.syntax.primitives import FUNCTIONS, Arrival

_SPACES = {"__host__", "__device__"}

Conditions = frozenset[tuple[str, ...]]  # for each `#if` arm around a place, the directives that lead to it


def names_the_host_loses(
    before: Semantics, after: Semantics, texts: Mapping[Path, bytes], edited: set[Identity]
) -> Iterator[tuple[Identity, str]]:
    """Calls and variables that meant something on the host, or do on the device, and now mean nothing there."""
    if not (host := read_for_host(before.project)):
        return
    readings = (before, after, Semantics(Survey(host)), Semantics(Survey(host.with_texts(texts))))
    found = [one.project.by_identity for one in readings]
    for home in (each for each in found[0] if each in edited and all(each in own for own in found)):
        with suppress(Unreadable):  # as it was, or else a round has reported it
            old, new, host_old, host_new = (
                Meaning(one, one.project.function(own[home]), lambda body: [])
                for one, own in zip(readings, found, strict=True)
            )
            if lost := _lost(old, new, host_old, host_new):
                yield home, (
                    f"in the pass over the host code, {lost}; "
                    f"have `{new.function.name}` read the same with and without `{DEVICE_PASS}`"
                )


def _lost(old: Meaning, new: Meaning, host_old: Meaning, host_new: Meaning) -> str | None:
    names = host_new.function.outside_names.keys() - host_old.function.outside_names.keys()
    if undeclared := names - new.function.outside_names.keys():
        return f"`{min(undeclared)}` would not be declared"
    was, now, host_was, host_now = (each.all_callees()[None] for each in (old, new, host_old, host_new))
    return "a call would fit no function" if host_now - host_was > max(now - was, 0) else None


def calls_the_host_lacks(before: Project, after: Project, edited: set[Identity]) -> Iterator[tuple[Identity, str]]:
    """A new call is sound wherever an old one shows that the host does not compile the code."""
    for home, new in after.by_identity.items():
        if home in edited and (old := before.by_identity.get(home)) and "__host__" in new.all_words:
            with suppress(Unreadable):  # the next round reports that
                known = [conditions for _, conditions in _exposed_calls(before, old)]
                calls = _exposed_calls(after, new)
                if name := next((name for name, own in calls if not any(each <= own for each in known)), None):
                    yield home, (
                        f"`{new.name}` is compiled for the host too, which has no `{name}`; "
                        f"put its device code under `#ifdef {DEVICE_PASS}`"
                    )


def _exposed_calls(project: Project, definition: Declaration) -> Iterator[tuple[str, Conditions]]:
    function, host = project.function(definition), HostPass(project)
    for call in function.body.find(Call):
        row = FUNCTIONS.get(("", call.name))
        if (
            row
            and row.arrives is not Arrival.NOBODY
            and _is_for_host_too(function, call)
            and host.reads(function, call)
        ):
            around = host.groups_around(function.span(call))
            yield call.name, frozenset(tuple(d.rest for d in each.directives[: each.taken + 1]) for each in around)


def _is_for_host_too(function: Function, call: Call) -> bool:
    """A lambda that does not say where it runs, runs where the code around it does."""
    text = function.expansion.text
    heads = (words_in(text[each.start : each.body.start]) for each in call.ancestors() if isinstance(each, Lambda))
    return next((head for head in heads if head & _SPACES), function.head.specifiers) >= _SPACES
