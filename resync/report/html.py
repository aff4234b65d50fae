"""One self-contained page: totals, filters, and each finding with its causes and its fix."""

from __future__ import annotations

import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from importlib.resources import files

from resync.engine.results import Finding, Skipped, Threads, Transaction
from resync.patch import relative_name
from resync.report.markup import Markup, element, prose
from resync.report.results import Results, advice
from resync.report.side_by_side import side_by_side
from resync.report.styling import Palette, counted
from resync.source import Span

WARP = 32
WIDEST_LINE = 400
STATES = {"safe": "Safe fix", "unsafe": "Unsafe fix", "none": "No fix", "skipped": "Not analysed"}


def render(results: Results, palette: Palette) -> str:
    style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>resync report</title>
<style>{style}</style>
{_header(results)}
{_filters(results)}
{element("main", *_sections(results))}
<script>{script}</script>
</html>
"""


def _state(finding: Finding) -> str:
    return finding.fix.applicability if finding.fix else "none"


def _states(results: Results) -> Counter[str]:
    return Counter(map(_state, results.findings)) + Counter(skipped=len(results.skipped))


def _header(results: Results) -> Markup:
    totals = {"Findings": len(results.findings)} | {label: _states(results)[key] for key, label in STATES.items()}
    scope = f"Checked {counted(results.files, 'file')}."
    if results.known:
        scope += f" {results.known:,} known from the baseline are left out."
    tiles = (element("div", element("dd", f"{number:,}"), element("dt", label)) for label, number in totals.items())
    return element("header", element("h1", "resync report"), element("p", scope), element("dl", *tiles, id="totals"))


def _filters(results: Results) -> Markup:
    items: list[Finding | Skipped] = [*results.findings, *results.skipped]
    counts = {
        "rule": Counter(finding.rule for finding in results.findings),
        "file": Counter(relative_name(item.span.path) for item in items),
        "fix": Counter({STATES[key]: number for key, number in _states(results).items()}),
    }
    menus = []
    for name, found in counts.items():
        options = (element("option", f"{value} ({found[value]:,})", value=value) for value in sorted(found))
        menu = element("select", element("option", "All", value=""), *options, name=name)
        menus.append(element("label", name.capitalize(), menu))
    return element("form", *menus, element("output", ""), id="filters")


def _sections(results: Results) -> Iterator[Markup]:
    """Findings that one transaction repairs stand together, above its diff."""
    groups: dict[int, list[Finding]] = {}
    for finding in results.findings:
        groups.setdefault(id(_fix_of(results, finding) or finding), []).append(finding)
    for findings in groups.values():
        cards = [_finding(results, finding) for finding in findings]
        if transaction := _fix_of(results, findings[0]):
            title = element("summary", "Diff: ", prose(transaction.title))
            cards.append(element("details", title, *side_by_side(transaction, results.source), open=""))
        yield element("section", *cards)
    for skipped in results.skipped:
        heading = _heading(results, "warning", "not analysed", skipped.span, skipped.reason)
        card = element("article", *heading, data_file=relative_name(skipped.span.path), data_fix=STATES["skipped"])
        yield element("section", card)


def _fix_of(results: Results, finding: Finding) -> Transaction | None:
    return results.transaction(finding) if finding.fix else None


def _heading(results: Results, severity: str, tag: str, span: Span, message: str) -> Sequence[Markup]:
    label = element("span", tag, class_=f"tag {severity}")
    place = element("span", str(results.locate(span)), class_="place")
    return element("p", label, place), element("h2", prose(message))


def _finding(results: Results, finding: Finding) -> Markup:
    marks = [(finding.span, "", "fault"), *((note.span, note.message, "cause") for note in finding.notes)]
    rows = [_excerpt(results, *mark, elsewhere=mark[0].path != finding.span.path) for mark in marks]
    lines = (element("p", element("b", f"{label.capitalize()}: "), prose(text)) for label, text in advice(finding))
    text = element(
        "div",
        *_heading(results, finding.severity, f"{finding.severity}: {finding.rule}", finding.span, finding.message),
        element("table", *rows, class_="excerpt"),
        *lines,
    )
    return element(
        "article",
        text,
        _picture(finding.threads) if finding.threads else "",
        data_rule=finding.rule,
        data_file=relative_name(finding.span.path),
        data_fix=STATES[_state(finding)],
    )


def _excerpt(results: Results, span: Span, message: str, role: str, elsewhere: bool) -> Markup:
    place = results.locate(span)
    text = results.source(span.path).line_text(place.line)
    start, end = place.column - 1, place.end_column - 1 if place.end_line == place.line else len(text)
    marked = element("mark", text[start:end][:WIDEST_LINE], class_=role)
    code = element("code", text[:start].lstrip()[-WIDEST_LINE:], marked, text[end:][:WIDEST_LINE])
    note = element("div", f"{place.path}: " if elsewhere else "", prose(message), class_="note") if message else ""
    return element("tr", element("th", str(place.line)), element("td", code, note))


def _picture(threads: Threads) -> Markup:
    """A row for each warp, and a cell for each lane."""
    lanes = f"{threads.reaching:0{threads.count}b}"[::-1][: threads.count]
    warps = [lanes[first : first + WARP] for first in range(0, len(lanes), WARP)]
    shapes = []
    for bit, name in (("0", "idle"), ("1", "reaching")):
        runs = ((row, run) for row, warp in enumerate(warps) for run in re.finditer(f"{bit}+", warp))
        outline = "".join(f"M{run.start() + 0.1} {row + 0.5}h{len(run[0]) - 0.2:.1f}" for row, run in runs)
        shapes.append(element("path", d=outline, class_=name))
    caption = f"{lanes.count('1'):,} of {counted(threads.count, 'thread')} reach it"
    drawing = element("svg", *shapes, viewBox=f"0 0 {WARP} {len(warps)}", role="img", aria_label=caption)
    return element("figure", drawing, element("figcaption", caption, element("small", "one row for each warp")))
