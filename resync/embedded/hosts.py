"""What each file of a project holds. The readers are loaded only for a file that needs them."""

from __future__ import annotations

import re
from pathlib import Path

from resync.embedded.kinds import may_be_host
from resync.embedded.snippets import Host


class Hosts:
    """Keeps what it found in each file, until the file changes."""

    def __init__(self) -> None:
        self._known: dict[Path, tuple[bytes, Host]] = {}

    def read(self, path: Path, data: bytes) -> Host:
        if path not in self._known or self._known[path][0] != data:
            self._known[path] = data, _read(path, data)
        return self._known[path][1]

    def may_call(self, path: Path, data: bytes, name: str) -> bool:
        """Whether a file's strings may call a function that another host defines."""
        if name.encode() not in data or not re.search(rb"\b%s\s*[(<][^;{]*[;{]" % re.escape(name.encode()), data):
            return False
        from resync.embedded.reading import calls

        return calls(path, data, self.read(path, data), name)


def _read(path: Path, data: bytes) -> Host:
    if not may_be_host(path, data):
        return Host()
    from resync.embedded.reading import read_host

    return read_host(path, data)
