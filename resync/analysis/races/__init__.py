"""Accesses of shared memory that nothing orders."""
