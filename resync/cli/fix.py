"""`resync fix`."""

from __future__ import annotations

import signal
import sys
from dataclasses import replace

import click

from resync.api import Finding, Plan, Refusal
from resync.cli.diff import closing_summary, left_by
from resync.cli.interactive import choose
from resync.cli.job import Job
from resync.cli.options import ProjectCommand
from resync.report import Results


@click.command(cls=ProjectCommand)
@click.option("-i", "--interactive", is_flag=True, help="Show each fix, and ask before taking it.")
@click.option("--validate", is_flag=True, help="Compile and run each fix, and write only those that pass.")
def fix(job: Job, interactive: bool, validate: bool) -> None:
    """Apply the safe fixes. With `-`, print the fixed source."""
    if interactive and job.stdin_path:
        raise click.UsageError("--interactive reads its answers from standard input, so the source cannot come from it")
    terminal = job.terminal
    try:
        review = job.review()
        with terminal.progress("Planning fixes"):
            plan = review.plan()
        if validate:
            plan = _validated(job, plan)
        if interactive:
            plan = plan.only(choose(plan, terminal))
        left = _left_after(job, plan)
        if job.stdin_path:
            terminal.result((job.overlay | plan.contents())[job.stdin_path])
        else:
            # Lets the write undo itself, as it does for Ctrl-C.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            plan.write()
    except KeyboardInterrupt:
        raise click.Abort("no file was changed") from None
    terminal.say(closing_summary("Fixed", plan, left, terminal.err))
    sys.exit(1 if left.findings or left.skipped else 0)


def _validated(job: Job, plan: Plan) -> Plan:
    from resync.cli.validate import proved_part

    proved, dropped = proved_part(job, plan)
    causes = {(each.rule, each.span): cause for fix, cause in dropped.items() for each in fix.findings}
    unproved = [each for each in plan.fixed if each not in proved.fixed]
    refusals = [Refusal(each, f"it is not proved: {causes[each.rule, each.span]}") for each in unproved]
    return replace(proved, refusals=[*plan.refusals, *refusals])


def _left_after(job: Job, plan: Plan) -> Results:
    """What the plan leaves, at the lines where the user will find it."""
    left, rewritten = left_by(plan), plan.contents()
    spans = [finding.span for finding in left.findings] + [skipped.span for skipped in left.skipped]
    if not any(span.path in rewritten for span in spans):
        return left
    again = job.review("Checking what is left", rewritten).results
    reasons = {_identity(refusal.finding): refusal.reason for refusal in plan.refusals}
    refused = [
        Refusal(each, reasons[_identity(each)]) for each in again.findings if each.fix and _identity(each) in reasons
    ]
    return again.with_refusals(refused)


def _identity(finding: Finding) -> tuple[object, ...]:
    """What stays the same when lines move."""
    return finding.rule, finding.span.path, finding.function, finding.fix
