"""Workflow commands, which GitHub Actions shows as annotations on a pull request."""

from __future__ import annotations

from functools import partial

from resync.report.results import Location, Results, advice
from resync.report.styling import Palette

IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
IN_PROPERTY = IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(results: Results, palette: Palette) -> str:
    commands = []
    locate = partial(results.locate, start_at=results.repository)
    for finding in results.findings:
        notes = [f"{locate(note.span)}: {note.message}" for note in finding.notes]
        lines = [finding.message, *notes, *(f"{label}: {text}" for label, text in advice(finding))]
        commands.append(_command(finding.severity, finding.rule, locate(finding.span), "\n".join(lines)))
    commands += [_command("warning", "skipped", locate(each.span), each.reason) for each in results.skipped]
    commands += [_command("notice", "suppression", locate(each.span), each.message) for each in results.notices]
    return "".join(commands)


def _command(level: str, title: str, place: Location, message: str) -> str:
    properties = {"title": f"resync ({title})", "file": place.path, "line": place.line, "endLine": place.end_line}
    if place.line == place.end_line:  # GitHub takes columns only within one line
        properties |= {"col": place.column, "endColumn": place.end_column}
    listed = ",".join(f"{key}={str(value).translate(IN_PROPERTY)}" for key, value in properties.items())
    # The log shows the message alone, so it repeats the place.
    return f"::{level} {listed}::{f'{place}: {message}'.translate(IN_MESSAGE)}\n"
