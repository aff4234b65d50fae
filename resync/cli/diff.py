"""`resync diff`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import replace

import click

from resync.api import Plan
from resync.cli.job import Job
from resync.cli.options import ProjectCommand
from resync.patch import diff_stat
from resync.report import Palette, Results
from resync.report.styling import counted
from resync.report.summary import fix_summary


@click.command(cls=ProjectCommand)
def diff(job: Job) -> None:
    """Print the fixes as a patch for `git apply`, and change nothing."""
    terminal = job.terminal
    review = job.review()
    with terminal.progress("Planning fixes"):
        plan = review.plan()
    patch = plan.diff()
    terminal.result(terminal.out.diff(patch) if terminal.out.coloured or sys.stdout.isatty() else patch)
    terminal.say(closing_summary("Would fix", plan, left_by(plan), terminal.err))
    sys.exit(1 if patch or review.skipped else 0)


def left_by(plan: Plan) -> Results:
    """The findings that a plan does not repair, where they stand before it is applied."""
    fixed = set(plan.fixed)
    left = [finding for finding in plan.review.findings if finding not in fixed]
    return replace(plan.review.results, findings=left).with_refusals(plan.refusals)


def closing_summary(verb: str, plan: Plan, left: Results, palette: Palette) -> Iterator[str]:
    remaining = f"; {len(left.findings):,} left" if left.findings else ""
    if patch := plan.diff():
        files, added, removed = diff_stat(patch)
        done = f"{verb} {counted(len(plan.fixed), 'finding')} in {counted(files, 'file')} (+{added:,} -{removed:,})"
    else:
        done = f"Checked {counted(left.files, 'file')}: nothing {'fixed' if left.findings else 'to fix'}"
    yield from fix_summary(plan.fixed, left, f"{done}{remaining}.", palette)
