"""nvcc compiles a `__host__ __device__` function for the host too, where no barrier or warp call exists."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from resync.model.functions import Function
from resync.model.host_pass import DEVICE_PASS, HostPass
from resync.model.nodes import Call, Lambda
from resync.model.project import Identity, Project
from resync.syntax.lexing import words_in
from resync.syntax.limits import Unreadable
from resync.syntax.outline import Declaration
from resync.syntax.primitives import FUNCTIONS, Arrival

_SPACES = {"__host__", "__device__"}

Conditions = frozenset[tuple[str, ...]]  # for each `#if` arm around a place, the directives that lead to it


def calls_the_host_lacks(before: Project, after: Project, edited: set[Identity]) -> Iterator[tuple[Identity, str]]:
    """A new call is sound wherever an old one shows that the host does not compile the code."""
    olds, news = ({home: each for each, home in p.identities.items() if home in edited} for p in (before, after))
    for home, new in news.items():
        if (old := olds.get(home)) and "__host__" in new.all_words:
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
