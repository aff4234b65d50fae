"""The planners that turn what rules ask for into edits, their moves, and the printer."""
