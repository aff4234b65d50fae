"""Compiling and running an original and its rewrite. Nothing else in resync runs a user's code."""

from resync.validate.cpu import run_on_cpu
from resync.validate.gpu import time_on_gpu
from resync.validate.launch import Launch, read_launch
from resync.validate.outcomes import Fault, NotRun, Outcome, Result
from resync.validate.preprocess import Version

__all__ = ["Fault", "Launch", "NotRun", "Outcome", "Result", "Version", "read_launch", "run_on_cpu", "time_on_gpu"]
