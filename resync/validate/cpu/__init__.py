"""Runs kernels on an emulator that sees every access, barrier and branch."""
