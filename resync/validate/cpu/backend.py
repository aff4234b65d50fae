"""The cpu backend: the rewrite runs strictly, and the original as its author meant it."""

from __future__ import annotations

import struct
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from resync.validate.cpu.builds import Builds
from resync.validate.cpu.emulator import Emulator, Limit, Run, Stopped
from resync.validate.extract.edits import Comparison, Site
from resync.validate.extract.program import Program
from resync.validate.extract.version import Version
from resync.validate.judge import completed, judge_fault, judge_outputs, reference_seconds, require_same_types
from resync.validate.launch.compare import contents, written
from resync.validate.launch.memory import prepare
from resync.validate.launch.spec import Launch
from resync.validate.launch.trials import BLEMISHES, Company, Observed
from resync.validate.outcomes import BadLaunch, Fault, NotRun, Outcome
from resync.validate.processes import scratch

DEFAULT_LIMIT = 60.0
SIGNS = (*BLEMISHES, "divergent", "unset", "atomics")


class Emulation(NamedTuple):
    outcome: Outcome
    is_conclusive: bool = True  # False where a GPU may yet do better: at the time limit, or on a sample
    divergent_barriers: bool | None = None  # in the original, if that ran
    ran: frozenset[Site] | None = None  # the rewrite's edits, if it ran to its end
    ran_divergently: bool | None = None  # known only of an original that ran in lock step
    fault: Fault | None = None  # of the rewrite
    linked: frozenset[Site] = frozenset()  # the edits in the functions that the kernel can call


def run_on_cpu(version: Version, launch: Launch, limit: float = DEFAULT_LIMIT) -> dict[str, list[Any]]:
    """The buffers after a strict run, by name. Raises `Fault` or `NotRun`. A struct's element is a tuple."""
    program = Program(version)
    with scratch() as folder:
        binary = Builds(Comparison(program, program), launch, {}, folder).alone
        setup = prepare(completed(launch, binary.extract, binary.interface).launch, binary.interface, folder)
        output = Emulator(setup, folder).strictly(binary, Limit(limit)).output
    return {
        region.name: [cells[0] if len(cells) == 1 else cells for cells in struct.iter_unpack(region.format, data)]
        for region, data in contents(setup, output)
    }


class Bench:
    """Runs launches of one pair of builds."""

    def __init__(self, builds: Builds, seconds: float) -> None:
        self.builds, self.seconds, self.folder = builds, seconds, builds.folder
        self._slow_references: dict[str, Run] = {}

    def live_edits(self) -> dict[Hashable, list[int]]:
        """The hooks of each edit that the original has code for."""
        sites = (site for change in self.builds.pair.changes for site in change.old_sites)
        return {site: hooks for site in sites if (hooks := self.builds.original.hooks_of(site))}

    def observe(self, launch: Launch, steps: int, edits: dict[Hashable, list[int]]) -> Observed:
        """Runs the original alone."""
        original, fault = self.builds.original, None
        setup = prepare(launch, original.interface, self.folder)
        machine = Emulator(setup, self.folder)
        try:
            run = machine.in_lock_step(original, Limit(self.seconds, steps))
        except Stopped as stopped:
            run, fault = stopped.run, stopped
        if not fault and run.seconds > 0.2:
            self._slow_references[repr(launch)] = run
        region, _, index = run.reports.get("outside", "-2 0").partition(" ")
        return Observed(
            fault=fault,
            outside=(
                (setup.regions[int(region)].name if int(region) >= 0 else "", int(index)) if int(region) >= -1 else None
            ),
            reordered=fault.reordered if fault else (),
            signs={sign: run.count(sign) for sign in SIGNS if sign in run.reports} | ({"race": 1} if run.doubt else {}),
            edits={edit: Company(company) for edit, hooks in edits.items() if (company := run.company(hooks))},
            leaning={item.key for item in map(original.extract.item_at, set(run.leaning)) if item},
            blocks=len(run.coverage) - run.coverage.count(0),
            steps=machine.steps,
            bound=run.count("bound"),
            writes=bool(run.output and written(setup, (self.folder / "input").read_bytes(), run.output)),
        )

    def judge(self, launch: Launch, steps: int = 0, max_threads: int | None = None) -> Emulation:
        rewrite, limit = self.builds.rewrite, Limit(self.seconds, steps)
        setup = prepare(launch, rewrite.interface, self.folder)
        machine = Emulator(setup, self.folder, max_threads)
        try:
            result = machine.strictly(rewrite, limit)
        except Fault as fault:
            outcome = judge_fault(fault, lambda: machine.in_lock_step(self.builds.original, limit))
            return Emulation(outcome, is_conclusive=fault.kind != "hang", fault=fault)
        changes = [
            each
            for each in self.builds.pair.changes
            if each.new and rewrite.has_code_for(rewrite.extract.ranges.get(each.new, range(0)))
        ]
        linked = frozenset(site for change in changes for site in change.new_sites)
        ran = frozenset(site for site in linked if result.company(rewrite.hooks_of(site)))
        try:
            require_same_types(self.builds.original.interface, rewrite.interface)
            reference, how = self._reference(
                machine, launch, Limit(reference_seconds(self.seconds, result.seconds), steps)
            )
        except BadLaunch:
            raise
        except (Fault, NotRun) as obstacle:
            return Emulation(
                judge_outputs(setup, self.folder, result.output, obstacle), machine.is_whole, ran=ran, linked=linked
            )
        outcome = judge_outputs(setup, self.folder, result.output, reference.output, reference.doubt)
        company = reference.company(hook for hooks in self.live_edits().values() for hook in hooks)
        return Emulation(
            replace(outcome, reference=how),
            machine.is_whole or outcome.verdict == "differs",
            "divergent" in reference.reports,
            ran,
            bool(company & Company.DIVERGENT) if company & ~Company.RAN else None,
            linked=linked,
        )

    def _reference(self, machine: Emulator, launch: Launch, limit: Limit) -> tuple[Run, str]:
        # Code that keeps today's rules means what they say, which may be more than lock step allows.
        with suppress(Fault):
            return machine.strictly(self.builds.original, limit), "strict, on the CPU"
        known = self._slow_references.get(repr(launch))
        return known or machine.in_lock_step(self.builds.original, limit), "lock step, on the CPU"
