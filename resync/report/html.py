"""One self-contained page: totals, filters, and each fix with its findings, their causes and its diff."""

from __future__ import annotations

import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha256
from importlib.resources import files

from resync.engine.results import Finding, Note, Skipped, Threads, Transaction
from resync.patch import relative_name
from resync.report.listing import Mark, listing
from resync.report.markup import Markup, element, prose
from resync.report.results import Results
from resync.report.side_by_side import side_by_side
from resync.report.styling import Palette, counted
from resync.source import Span

WARP = 32
STATES = {
    "safe": "Safe fix",
    "unsafe": "Unsafe fix",
    "none": "No fix",
    "skipped": "Not analysed",
    "notice": "Idle suppression",
}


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
    return Counter(map(_state, results.findings)) + Counter(skipped=len(results.skipped), notice=len(results.notices))


def _header(results: Results) -> Markup:
    totals = {"Findings": len(results.findings)} | {
        label: _states(results)[key] for key, label in STATES.items() if key != "notice" or results.notices
    }
    scope = f"Checked {counted(results.files, 'file')}."
    if results.known:
        scope += f" {results.known:,} known from the baseline are left out."
    if results.since:
        scope += f" Only what is new since {results.since} is shown; {results.older:,} older are left out."
    tiles = (element("div", element("dd", f"{number:,}"), element("dt", label)) for label, number in totals.items())
    return element("header", element("h1", "resync report"), element("p", scope), element("dl", *tiles, id="totals"))


def _filters(results: Results) -> Markup:
    items: list[Finding | Skipped | Note] = [*results.findings, *results.skipped, *results.notices]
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
    """One for each fix. Findings that have none stand with the others of their function."""
    groups: dict[object, list[Finding]] = {}
    for finding in results.findings:
        fix = _fix_of(results, finding)
        groups.setdefault(id(fix) if fix else (finding.span.path, finding.function, finding.fix), []).append(finding)
    yield from (_section(results, findings) for findings in groups.values())
    for skipped in results.skipped:
        yield _aside(results, "skipped", skipped.span, skipped.reason)
    for notice in results.notices:
        yield _aside(results, "notice", notice.span, notice.message)


def _fix_of(results: Results, finding: Finding) -> Transaction | None:
    return results.transaction(finding) if finding.fix else None


def _section(results: Results, findings: list[Finding]) -> Markup:
    first, transaction = findings[0], _fix_of(results, findings[0])
    state = "unsafe" if any(_state(each) == "unsafe" for each in findings) else _state(first)
    title = transaction.title if transaction else first.fix.title if first.fix else f"in `{first.function}`"
    marks = [Mark(each.span) for each in findings] + [Mark(n.span, n.message) for each in findings for n in each.notes]
    pictures = dict.fromkeys(each.threads for each in findings if each.threads)
    parts = [
        element("h2", element("span", STATES[state], class_=f"state {state}"), prose(title)),
        *(_row(results, each.span, each.message, _state(each), each) for each in findings),
        *_facts("Why there is no safe fix", (each.obstacle for each in findings if each.obstacle)),
        *_facts("Assumes", (assumption for each in findings for assumption in each.assumptions)),
        element("div", element("div", *listing(results, marks)), *map(_picture, pictures), class_="source"),
    ]
    if transaction:
        parts.append(
            element("details", element("summary", "Diff"), *side_by_side(transaction, results.source), open="")
        )
    return element("section", *parts)


def _aside(results: Results, state: str, span: Span, message: str) -> Markup:
    heading = element("h2", element("span", STATES[state], class_=f"state {state}"))
    source = listing(results, [Mark(span)]) if span.end else ()
    return element(
        "section",
        heading,
        _row(results, span, message, state),
        element("div", element("div", *source), class_="source"),
    )


def _row(results: Results, span: Span, message: str, state: str, finding: Finding | None = None) -> Markup:
    return element(
        "article",
        element("span", f"{finding.severity}: {finding.rule}", class_=f"tag {finding.severity}") if finding else "",
        prose(message),
        element("span", str(results.locate(span)), class_="place"),
        data_rule=finding.rule if finding else "",
        data_file=relative_name(span.path),
        data_fix=STATES[state],
    )


def _facts(title: str, texts: Iterable[str]) -> Iterator[Markup]:
    if items := [element("li", prose(text)) for text in dict.fromkeys(texts)]:
        yield element("div", element("h3", title), element("ul", *items), class_="facts")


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
