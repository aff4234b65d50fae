"""A third party's rules: one that works, and two that misbehave."""

import multiprocessing
import os
from dataclasses import replace

from resync.engine import Rule
from resync_transforms import legacy_intrinsic


def _crash(analysis, history):
    raise LookupError("no such lane")


def _kill_the_worker(analysis, history):
    if multiprocessing.parent_process():
        os._exit(1)
    return []


def renamed():
    return [replace(legacy_intrinsic.RULE, name="house-rule")]


def crashing():
    return [Rule("house-rule", "Raises.", "", _crash)]


def fatal():
    return [Rule("house-rule", "Ends its process.", "", _kill_the_worker)]
