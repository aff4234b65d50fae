"""`resync check`."""

from __future__ import annotations

import sys

import click

from resync.cli.job import Job
from resync.cli.options import ProjectCommand
from resync.report import FORMATS
from resync.report.styling import counted
from resync.report.summary import check_summary


@click.command(cls=ProjectCommand)
@click.option("--output-format", type=click.Choice(FORMATS), default="full", show_default=True)
@click.option("--write-baseline", is_flag=True, help="Record the findings in the baseline, and report none.")
@click.option("--since", metavar="REV", help="Report only what this git revision did not have.")
def check(job: Job, output_format: str, write_baseline: bool, since: str | None) -> None:
    """Report faulty synchronization, and change nothing."""
    terminal = job.terminal
    if write_baseline and since is not None:
        raise click.UsageError("--write-baseline records every finding, so it cannot take --since")
    review = job.review(since=since)
    if write_baseline:
        terminal.say([f"Recorded {counted(review.write_baseline(), 'finding')} in the baseline."])
        return
    with terminal.progress("Planning fixes"):
        text = review.render(output_format, coloured=terminal.out.coloured)
    terminal.result(text)
    terminal.say(check_summary(review.results, terminal.err))
    sys.exit(1 if review.findings or review.skipped else 0)
