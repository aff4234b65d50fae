"""The lines that close a run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from resync.engine.results import Finding
from resync.report import concise
from resync.report.results import Results, advice
from resync.report.styling import Palette, counted

MOST_ASSUMPTIONS = 10


def check_summary(results: Results, palette: Palette) -> Iterator[str]:
    yield from _notices(results, palette)
    if len({finding.rule for finding in results.findings}) > 1:
        yield from _table(_by_fix(results.findings, safe="safe fix", unsafe="unsafe fix"), palette)
    found = counted(len(results.findings), "finding") if results.findings else "no findings"
    yield palette(f"Checked {counted(results.files, 'file')}: {found}.", "strong")
    fixes = Counter(finding.fix.applicability for finding in results.findings if finding.fix)
    if fixes["safe"]:
        more = f", and {fixes['unsafe']:,} more with --unsafe-fixes" if fixes["unsafe"] else ""
        yield f"`resync fix` repairs {fixes['safe']:,}{more}."
    elif fixes["unsafe"]:
        yield f"`resync fix --unsafe-fixes` repairs {fixes['unsafe']:,}."
    yield from _unreported(results, palette)


def fix_summary(fixed: Sequence[Finding], left: Results, headline: str, palette: Palette) -> Iterator[str]:
    """What is left and why, then the counts by rule, then what the fixes took for granted."""
    for finding in left.findings:
        yield concise.finding_line(left, finding, palette)
        yield from (f"  = {label}: {palette(text)}" for label, text in advice(finding) if label != "assumes")
    yield from _notices(left, palette)
    yield from concise.render(Results((), left.skipped, left.source), palette).splitlines()
    if left.findings or left.skipped:
        yield ""
    if len({finding.rule for finding in (*fixed, *left.findings)}) > 1 or left.findings:
        yield from _table({"fixed": fixed, **_by_fix(left.findings, safe="passed over", unsafe="held back")}, palette)
    yield from _assumptions(fixed, palette)
    yield palette(headline, "strong")
    if unsafe := sum(finding.fix is not None and finding.fix.applicability == "unsafe" for finding in left.findings):
        yield f"{counted(unsafe, 'unsafe fix', 'unsafe fixes')} held back: see `resync diff --unsafe-fixes`."
    yield from _unreported(left, palette)


def _notices(results: Results, palette: Palette) -> Iterator[str]:
    for notice in results.notices:
        place = palette(str(results.locate(notice.span)), "strong")
        yield f"{place}: {palette('notice', 'cause')}: {palette(notice.message)}"


def _by_fix(findings: Sequence[Finding], safe: str, unsafe: str) -> dict[str, Sequence[Finding]]:
    columns: dict[str, list[Finding]] = {safe: [], unsafe: [], "no fix": []}
    for finding in findings:
        columns[(safe if finding.fix.applicability == "safe" else unsafe) if finding.fix else "no fix"].append(finding)
    return {title: column for title, column in columns.items() if column}


def _table(columns: dict[str, Sequence[Finding]], palette: Palette) -> Iterator[str]:
    counts = {title: Counter(finding.rule for finding in findings) for title, findings in columns.items()}
    totals = sum(counts.values(), Counter[str]())
    width = max(map(len, totals))
    yield palette("rule".ljust(width) + "".join(f"  {title:>6}" for title in counts), "faint")
    for rule in sorted(totals, key=lambda rule: (-totals[rule], rule)):
        cells = (f"  {column[rule] or '-':>{max(6, len(title))}}" for title, column in counts.items())
        yield palette(rule.ljust(width) + "".join(cells))
    yield ""


def _assumptions(fixed: Sequence[Finding], palette: Palette) -> Iterator[str]:
    assumptions = Counter(assumption for finding in fixed for assumption in finding.assumptions)
    if assumptions:
        yield "The fixes assume:"
        for assumption, number in assumptions.most_common(MOST_ASSUMPTIONS):
            yield f"  - {palette(assumption)} ({counted(number, 'finding')})"
        if (rest := len(assumptions) - MOST_ASSUMPTIONS) > 0:
            yield f"  - and {rest:,} more, which `resync check` gives with each finding"
        yield ""


def _unreported(results: Results, palette: Palette) -> Iterator[str]:
    if results.skipped:
        yield palette(
            f"{counted(len(results.skipped), 'place')} could not be analysed, and may hold faults.", "warning"
        )
    if results.older:
        yield palette(f"{results.older:,} left out, which {results.since} had too.")
    if results.known:
        yield f"{results.known:,} known from the baseline: --no-baseline brings them back."
