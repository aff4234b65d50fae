from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from resync.analysis.program import Analysis
from resync.model.nodes import Assign, Evaluate
from resync.rewrite.faults import Fault, Rule
from resync.rewrite.moves.conditions import operand
from resync.rewrite.plan import Change, History
from resync.rewrite.text.draft import Draft
from resync.semantics.types import NUMBERS, spelling
from resync_transforms._shared import gather

EXPLANATION = """
When several threads update one cell at once, one store wins and the rest are lost. No barrier can give that a meaning.
A whole warp that updates its own cell to one value is not this fault, but lock step.

The unsafe fix makes a simple update atomic, so that every thread's share counts. That changes the result.
"""
_ATOMICS = {"+": "atomicAdd", "-": "atomicAdd", "|": "atomicOr", "&": "atomicAnd", "^": "atomicXor"}
_TYPES = {NUMBERS[name] for name in ("int", "unsigned", "float", "double")}


def find(analysis: Analysis, history: History) -> Iterator[Fault]:
    for hazard in (hazard for hazards in gather(analysis.hazards, "update") for hazard in hazards):
        witness, store, frame = hazard.witness, hazard.second.node, hazard.frame
        who = f"threads {witness.first} and {witness.second} write" if witness else "several lanes may update"
        fault = Fault(
            frame, store, f"{who} one cell of `{hazard.second.pointer.region.name}` at once, and only one store counts"
        )
        fault.obstacle = (
            "nothing says whether every thread's update should count, or whose; use an atomic, or let one thread store"
        )
        if isinstance(store, Assign) and store.operator in _ATOMICS and isinstance(store.parent, Evaluate):
            type_ = frame.code.meaning(store.target).type.bare
            if type_ in _TYPES:
                cast = f"({spelling(type_)}*)" if hazard.second.pointer.volatile else ""
                fault.intent = Change(frame.function, partial(_make_atomic, store, cast))
                fault.title = f"use `{_ATOMICS[store.operator]}`"
        yield fault


def _make_atomic(store: Assign, cast: str, draft: Draft) -> None:
    value = (
        "1" if not store.value else operand(draft, store.value) if store.operator == "-" else draft.text(store.value)
    )
    draft.replace(
        store, f"{_ATOMICS[store.operator]}({cast}&{draft.text(store.target)}, {'-' * (store.operator == '-')}{value})"
    )


RULE = Rule(
    "shared-write-race",
    "Several threads update one shared cell, and the outcome matters.",
    EXPLANATION,
    find,
    family="race",
)
