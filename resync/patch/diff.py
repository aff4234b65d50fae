"""Unified diffs that `git apply` takes.

difflib takes quadratic time over a whole file, and is misled by kernels that look alike. So it is shown only the
lines that edits touch, one stretch at a time.
"""

from __future__ import annotations

import difflib
import io
import os
import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

from resync.patch.changes import Change, relative_name
from resync.source import Edit, apply_edits

CONTEXT = 3
LONGEST_COMPARISON = 400  # lines


class Hunk(NamedTuple):
    old_start: int
    new_start: int
    lines: list[bytes]  # each begins with a space, `-` or `+`, and keeps its line end


class DiffStat(NamedTuple):
    files: int
    added: int
    removed: int


def unified_diff(changes: Iterable[Change]) -> bytes:
    pieces = []
    for change in changes:
        if found := hunks(change):
            name = os.fsencode(relative_name(change.path))
            pieces += [b"--- %s\n+++ %s\n" % (_quoted(b"a/" + name), _quoted(b"b/" + name)), *map(_printed, found)]
    return b"".join(pieces)


def diff_stat(patch: bytes) -> DiffStat:
    from unidiff.patch import PatchSet

    files = PatchSet(io.StringIO(patch.decode(errors="surrogateescape"), newline="\n"))
    return DiffStat(len(files), files.added, files.removed)


def hunks(change: Change) -> list[Hunk]:
    found: list[Hunk] = []
    start = min((edit.start for edit in change.edits), default=0)
    for _ in range(CONTEXT + 1):
        start = change.old.rfind(b"\n", 0, max(start, 0))
    old_line = new_line = change.old.count(b"\n", 0, start + 1) + 1
    before: list[bytes] = []
    for unchanged, group in groupby(_marked_lines(change, start + 1), key=lambda line: line.startswith(b" ")):
        lines = list(group)
        if unchanged:
            before = lines
        else:
            if found and len(before) <= 2 * CONTEXT:
                found[-1].lines.extend(before[CONTEXT:])
            else:
                context = before[-CONTEXT:]
                found.append(Hunk(old_line - len(context), new_line - len(context), context))
            found[-1].lines.extend(sorted(lines, key=lambda line: line.startswith(b"+")))
        if unchanged and found:
            found[-1].lines.extend(lines[:CONTEXT])
        old_line += _count(lines, without=b"+")
        new_line += _count(lines, without=b"-")
    return found


def _marked_lines(change: Change, position: int) -> Iterator[bytes]:
    """From the position to just past the last edit, so that one fix in a large file costs little."""
    for start, end, edits in _stretches(change):
        yield from (b" " + line for line in _lines(change.old[position:start]))
        moved = [edit._replace(start=edit.start - start, end=edit.end - start) for edit in edits]
        yield from _compare(_lines(change.old[start:end]), _lines(apply_edits(change.old[start:end], moved)))
        position = end
    yield from (b" " + line for line in islice(io.BytesIO(change.old[position:]), CONTEXT))


def _stretches(change: Change) -> Iterator[tuple[int, int, list[Edit]]]:
    """Disjoint ranges of whole lines, each with the edits inside it."""
    start = end = 0
    edits: list[Edit] = []
    for edit in sorted(dict.fromkeys(change.edits), key=lambda edit: (edit.start, edit.end)):
        first = change.old.rfind(b"\n", 0, edit.start) + 1
        if edits and first >= end and end < len(change.old):
            yield start, end, edits
            edits = []
        start = start if edits else first
        end = change.old.find(b"\n", edit.end) + 1 or len(change.old)
        edits.append(edit)
    if edits:
        yield start, end, edits


def _compare(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    if old == new:
        yield from (b" " + line for line in old)
    elif (longest := max(len(old), len(new))) > LONGEST_COMPARISON:
        yield from _compare(old[: len(old) // 2], new[: len(new) // 2])
        yield from _compare(old[len(old) // 2 :], new[len(new) // 2 :])
    else:
        # With this much context there is one hunk, behind two file names and its own header.
        yield from islice(difflib.diff_bytes(difflib.unified_diff, old, new, n=longest), 3, None)


def _lines(data: bytes) -> list[bytes]:
    """Split on LF alone, as git does."""
    return io.BytesIO(data).readlines()


def _count(lines: list[bytes], without: bytes) -> int:
    return sum(not line.startswith(without) for line in lines)


def _printed(hunk: Hunk) -> bytes:
    old, new = _count(hunk.lines, without=b"+"), _count(hunk.lines, without=b"-")
    header = b"@@ -%d,%d +%d,%d @@\n" % (hunk.old_start if old else 0, old, hunk.new_start if new else 0, new)
    ended = (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in hunk.lines)
    return header + b"".join(ended)


def _quoted(name: bytes) -> bytes:
    escaped = re.sub(rb'[\x00-\x1f"\\]', lambda match: b"\\%03o" % match[0][0], name)
    if escaped != name:
        return b'"%s"' % escaped
    return name + b"\t" if b" " in name else name  # the tab tells `patch` where the name ends
