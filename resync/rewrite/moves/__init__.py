"""Steps that keep the meaning of a function, which the planners share."""
