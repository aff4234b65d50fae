"""Uniformity, lane sets, effects and shared-memory accesses, from running the model on symbols."""
