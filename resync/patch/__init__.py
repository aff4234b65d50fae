"""Edits as a patch, and edits written to disk."""

from resync.patch.changes import Change, changes_of, relative_name
from resync.patch.diff import DiffStat, Hunk, diff_stat, hunks, unified_diff
from resync.patch.writing import WriteError, write_files

__all__ = [
    "Change",
    "DiffStat",
    "Hunk",
    "WriteError",
    "changes_of",
    "diff_stat",
    "hunks",
    "relative_name",
    "unified_diff",
    "write_files",
]
