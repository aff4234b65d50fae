"""Tells a strict run's memory which locals are kept, as they come into being."""

from __future__ import annotations

from resync.analysis.interpret.run import Run
from resync.analysis.symbolic.records import doubted
from resync.analysis.symbolic.terms import Term
from resync.model.nodes import Variable
from resync.semantics import operations as op
from resync.semantics.effects import Elsewhere, keeps_itself, of_function
from resync.semantics.escape import is_pointed_at, may_change_unseen


def track(run: Run, holder: Variable | op.Temporary) -> None:
    if not run.is_strict:
        return
    code = run.frame.code
    if isinstance(holder, Variable):
        is_exposed, may_change = is_pointed_at(code, holder), may_change_unseen(code, holder)
    else:
        is_exposed = may_change = Elsewhere.TEMPORARY in of_function(code).keeps or keeps_itself(code, holder.value)
    run.memory.is_exposed |= is_exposed
    if may_change:
        run.memory.kept.add((holder, run.frame.depth))


def track_copy(run: Run, made: op.Operation, value: Term) -> Term:
    """An object that points into itself does not survive the copy that stands for its elision here."""
    return doubted(value) if run.is_strict and keeps_itself(run.frame.code, made) else value
