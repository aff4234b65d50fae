"""Whether what went wrong in a chosen launch tells against the rewrite.

A host would never give some of the launches that resync chooses, and a kernel may have faults that a fix is not about.
So a fault counts only if the original, run as its author meant it, is free of it, or if the rewrite was to mend it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from resync.engine import Finding
from resync.validate.cpu.backend import Emulation
from resync.validate.extract.edits import Change, Pair
from resync.validate.extract.listing import Item
from resync.validate.launch.trials import Trial
from resync.validate.outcomes import Cause, Fault, NotRun
from resync.validate.scope import Scope

RACE, BARRIER, MASK = "race", "divergent barrier", "broken mask"  # how the emulator's messages start
MISSING_BARRIER = "missing-barrier"


class Evidence:
    def __init__(self, scope: Scope, pair: Pair) -> None:
        self.scope, self.pair = scope, pair
        passed_over = self._passed_over(self._within(scope.mended, pair.original.ranges))
        self._meant = [each for each in scope.mended if each not in passed_over]
        self._not_meant = [*scope.left, *passed_over]

    def needs_divergence(self, functions: Iterable[Item]) -> bool:
        """Some of these functions had a barrier that only some threads reach."""
        return "barrier" in self._families(self._meant, functions)

    def excuse(self, emulation: Emulation, trial: Trial) -> NotRun | None:
        """Why a kernel that fails may yet have been rewritten well."""
        fault, detail = emulation.fault, emulation.outcome.detail
        if fault and fault.kind == "sync" and self._is_left(fault, trial):
            return _other_fault(detail)
        if fault and self._has_callers:
            reason = f"it fails when the whole block enters it, which its callers may never do: {detail}"
            return NotRun(reason, cause=Cause.NO_LAUNCH)
        return None

    def excuse_for_build(self, error: NotRun) -> NotRun | None:
        is_legacy = "legacy" in self._left and re.search("__(shfl|ballot|any|all)|SIMT_LEGACY", str(error))
        return _other_fault(str(error)) if is_legacy else None

    def is_shared(self, fault: Fault | None, trial: Trial) -> bool:
        """The original breaks in the same way, so the launch is to blame. With no fault, the outputs differ."""
        signs = trial.seen.signs.keys()
        if fault and str(fault).startswith(RACE):
            # Where the fix adds a barrier, the original races by its nature, and the rewrite is there to end that.
            mended = {each.rule for each in self._within(self._meant, self.pair.original.ranges)}
            was_to_end_it = MISSING_BARRIER in mended and trial.blemishes == {"race"}
            return bool(signs & {"race", "collision"}) and not was_to_end_it
        if not fault or str(fault).startswith((BARRIER, MASK)):
            return "subscript" in signs
        # It leaves its buffers, hangs, or has no one output.
        return bool(trial.seen.fault or signs & {"subscript", "race", "overlap", *["atomics"] * (fault.kind == "sync")})

    def _is_left(self, fault: Fault, trial: Trial) -> bool:
        keys = {item.key for item in map(self.pair.rewrite.item_at, fault.tokens) if item}
        functions = [item for item in self.pair.original.ranges if item.key in keys]
        changes = [change for change in self.pair.changes if change.new and change.new.key in keys]
        left, mended = (self._families(findings, functions) for findings in (self._not_meant, self._meant))
        if str(fault).startswith(RACE):
            return "race" in left or (not _orders(mended, changes) and self._may_be_older(fault, trial))
        if str(fault).startswith(BARRIER):
            return trial.diverges and ("barrier" in left or not self.moves_barriers)
        if str(fault).startswith(MASK):
            return "mask" in left or not (changes or self.moves_barriers or "mask" in self._mended)
        return bool(self._left)

    def _may_be_older(self, fault: Fault, trial: Trial) -> bool:
        """A race between two accesses that the change has not ordered anew."""
        is_about_order = self.moves_barriers or _orders(self._mended, self.pair.changes)
        racing = {item.key for item in map(self.pair.rewrite.item_at, fault.innermost) if item}
        return not (racing.isdisjoint(trial.seen.leaning) and is_about_order)

    def _passed_over(self, findings: Sequence[Finding]) -> list[Finding]:
        """A rewrite by hand is taken to be meant for every finding. But where others account for it, as after a
        `resync fix` that left some, a race counts only if the rewrite has a go at it."""
        changes = self.pair.changes
        in_changed_code = self._within(findings, [change.old for change in changes if change.old])
        moves_barriers = any(change.moves_barriers for change in changes)
        races = {rule.name for rule in self.scope.session.rules if rule.family == "race"}
        untried = [
            each
            for each in findings
            if each.rule in races and not (moves_barriers if each.rule == MISSING_BARRIER else each in in_changed_code)
        ]
        return untried if len(untried) < len(findings) else []

    @property
    def moves_barriers(self) -> bool:
        return any(change.moves_barriers for change in self.pair.changes) or "barrier" in self._mended

    @cached_property
    def _has_callers(self) -> bool:
        root = self.pair.original.root
        items = self.pair.original.program.listing.items
        return (
            root is not None
            and not root.is_kernel
            and any(item.has_body and item.name != root.name and root.name in item.words for item in items)
        )

    @cached_property
    def _mended(self) -> set[str]:
        return self._families(self._meant, self.pair.original.ranges)

    @cached_property
    def _left(self) -> set[str]:
        return self._families(self._not_meant, self.pair.original.ranges)

    def _families(self, findings: Iterable[Finding], items: Iterable[Item]) -> set[str]:
        names = {each.rule for each in self._within(findings, items)}
        return {rule.family for rule in self.scope.session.rules if rule.name in names}

    def _within(self, findings: Iterable[Finding], items: Iterable[Item]) -> list[Finding]:
        """The findings in some of the original's functions."""
        listing, source = self.pair.original.program.listing, self.scope.session.source
        spans = [(item.place.file, listing.lines_of(item)) for item in items if item.has_body]
        files = {file for file, _ in spans}
        return [
            each
            for each in findings
            if str(each.span.path) in files
            if any(
                file == str(each.span.path) and source(each.span.path).line(each.span.start) in lines
                for file, lines in spans
            )
        ]


def _other_fault(detail: str) -> NotRun:
    return NotRun(f"it keeps a fault that the change is not about: {detail}", cause=Cause.OTHER_FAULT)


def _orders(mended: set[str], changes: Iterable[Change]) -> bool:
    return "race" in mended or any(change.touches_waits for change in changes)
