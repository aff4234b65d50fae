"""A project as functions of structured statements, with resolved names, includes, calls and launches."""
