"""Runs the operations of `semantics` on terms, and records events."""
