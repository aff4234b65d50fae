"""Builds kernels with nvcc, and runs them on a GPU."""
