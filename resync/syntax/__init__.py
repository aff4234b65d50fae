"""From bytes to parse trees: choose `#if` arms, find declarations, see through macros.

Text here is a file's bytes read as Latin-1, so that an index into it is a byte offset whatever the real encoding.
"""
