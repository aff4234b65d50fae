"""One line for each finding, in the form that editors take from a compiler."""

from __future__ import annotations

from resync.engine.results import Finding
from resync.report.results import Results
from resync.report.styling import Palette


def render(results: Results, palette: Palette) -> str:
    lines = [finding_line(results, finding, palette) for finding in results.findings]
    for skipped in results.skipped:
        place = palette(str(results.locate(skipped.span)), "strong")
        lines.append(f"{place}: {palette('skipped', 'warning')}: {palette(skipped.reason)}")
    return "".join(line + "\n" for line in lines)


def finding_line(results: Results, finding: Finding, palette: Palette) -> str:
    place = palette(str(results.locate(finding.span)), "strong")
    return f"{place}: {palette(f'{finding.severity}[{finding.rule}]', finding.severity)}: {palette(finding.message)}"
