"""Edits of snippets, made to their hosts and checked there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from resync.embedded.kinds import is_python
from resync.embedded.layers import Unspellable
from resync.embedded.snippets import Snippet
from resync.source import Edit, apply_edits


def carried(edits: Sequence[Edit], snippets: Mapping[Path, Snippet]) -> tuple[Edit, ...]:
    """Raises Unspellable, unless each host then decodes to just what the edits make of its snippets."""
    from resync.embedded.python import parses
    from resync.embedded.reading import read_host

    outer = in_hosts(edits, snippets)
    for host in dict.fromkeys(snippets[edit.path].host for edit in edits if edit.path in snippets):
        own = {path: snippet for path, snippet in snippets.items() if snippet.host == host}
        old = next(iter(own.values())).layers[0].outer.encode("latin-1")
        new = _edited(old, host, outer)
        expected = {path: _edited(snippet.text.encode("latin-1"), path, edits) for path, snippet in own.items()}
        found = {path: snippet.text.encode("latin-1") for path, snippet in read_host(host, new).snippets.items()}
        if found != expected or (is_python(host) and not parses(new) and parses(old)):
            raise Unspellable
    return outer


def in_hosts(edits: Sequence[Edit], snippets: Mapping[Path, Snippet]) -> tuple[Edit, ...]:
    outer: list[Edit] = []
    for edit in edits:
        for each in snippets[edit.path].carry(edit) if edit.path in snippets else [edit]:
            # Two equal insertions at one place would count as one.
            if edit.path in snippets and outer and outer[-1][:3] == each[:3] and each.start == each.end:
                each = each._replace(text=outer.pop().text + each.text)
            outer.append(each)
    return tuple(outer)


def _edited(data: bytes, path: Path, edits: Sequence[Edit]) -> bytes:
    try:
        return apply_edits(data, (edit for edit in edits if edit.path == path))
    except ValueError as overlap:
        raise Unspellable from overlap
