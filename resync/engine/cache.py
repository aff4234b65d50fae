"""Results as JSON in a store, so that loading them runs no code."""

from __future__ import annotations

import json
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import fields
from hashlib import sha256
from pathlib import Path
from typing import Any

from resync.engine.inputs import Store
from resync.engine.results import Finding, Fix, Note, Refusal, Repairs, Report, Skipped, Threads, Transaction
from resync.source import Edit, Span

# The offsets in a file from which the others are counted, so that a result survives a change in the text before it.
Anchors = Callable[[Path], Sequence[int]]

_RECORDS: dict[str, Any] = {
    kind.__name__: kind for kind in (Finding, Fix, Note, Refusal, Repairs, Report, Skipped, Threads, Transaction)
}


def digest(*parts: object) -> str:
    """Each part must spell the same in every run, which a set does not."""
    return sha256(ascii(parts).encode()).hexdigest()


def _from_start(path: Path) -> Sequence[int]:
    return (0,)


def load(store: Store | None, key: str, anchors: Anchors = _from_start) -> Any:
    data = store and store.get(key)
    return json.loads(data, object_hook=lambda each: _unpacked(*each.popitem(), anchors)) if data else None


def save(store: Store | None, key: str, value: object, anchors: Anchors = _from_start) -> None:
    if store:
        data = encoded(value, anchors)
        if b"internal error (" not in data:  # such as a lack of memory, which the next run may not have
            store.put(key, data)


def encoded(value: object, anchors: Anchors) -> bytes:
    return json.dumps(_packed(value, anchors), separators=(",", ":")).encode()


def _packed(value: Any, anchors: Anchors) -> Any:
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, (Span, Edit)):
        starts = anchors(value.path)
        places = ((bisect_right(starts, offset) - 1, offset) for offset in (value.start, value.end))
        text = [value.text.decode("latin-1")] if isinstance(value, Edit) else []
        return {"span": [str(value.path), *([at, offset - starts[at]] for at, offset in places), *text]}
    if isinstance(value, Path):
        return {"path": str(value)}
    if isinstance(value, (list, tuple)):
        items = [_packed(each, anchors) for each in value]
        return items if isinstance(value, list) else {"tuple": items}
    return {type(value).__name__: [_packed(getattr(value, each.name), anchors) for each in fields(value)]}


def _unpacked(kind: str, content: Any, anchors: Anchors) -> Any:
    if kind == "span":
        path = Path(content[0])
        start, end = (anchors(path)[at] + distance for at, distance in content[1:3])
        return Edit(path, start, end, content[3].encode("latin-1")) if content[3:] else Span(path, start, end)
    return Path(content) if kind == "path" else tuple(content) if kind == "tuple" else _RECORDS[kind](*content)
