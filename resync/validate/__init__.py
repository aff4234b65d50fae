"""Compiling and running an original and its rewrite. Nothing else in resync runs a user's code."""

from resync.validate.cpu.backend import run_on_cpu
from resync.validate.extract.version import Version
from resync.validate.gpu.backend import time_on_gpu
from resync.validate.launch.spec import Launch, read_launch
from resync.validate.outcomes import Fault, NotRun, Outcome, Result

__all__ = ["Fault", "Launch", "NotRun", "Outcome", "Result", "Version", "read_launch", "run_on_cpu", "time_on_gpu"]
