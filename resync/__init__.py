"""Finds CUDA code that synchronizes by luck, and repairs it."""
