"""Limits on input, set well above real code. Past one, the function or file is skipped."""

MAX_FILE_BYTES = 16 * 2**20
MAX_HEAD_BYTES = 20_000
MAX_NESTING = 200
MAX_EXPRESSION_DEPTH = 1000
MAX_EXPANDED_TOKENS = 500_000
MAX_INCLUDE_DEPTH = 100


class Unreadable(Exception):
    """Code that cannot be analysed. The message is the reason, for the user."""
