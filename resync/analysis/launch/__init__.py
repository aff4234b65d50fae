"""The blocks and template arguments that a kernel runs with."""
