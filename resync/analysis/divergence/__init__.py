"""Barriers and warp calls that not all of their threads reach."""
