"""Limits on input, set well above real code. Past one, the function or file is skipped."""

from pathlib import Path

MAX_FILE_BYTES = 16 * 2**20
MAX_NOTEBOOK_BYTES = 256 * 2**20  # most of a notebook is pictures
MAX_HEAD_BYTES = 20_000
MAX_NESTING = 200
MAX_EXPRESSION_DEPTH = 1000
MAX_EXPANDED_TOKENS = 500_000
MAX_INCLUDE_DEPTH = 100
MAX_BUILDS = 32
VAST_BYTES = 12 * 2**20  # of device code and its headers, past which less is tried


def size_limit(path: Path) -> int:
    return MAX_NOTEBOOK_BYTES if path.name.endswith(".ipynb") else MAX_FILE_BYTES


class Unreadable(Exception):
    """Code that cannot be analysed. The message is the reason, for the user."""
