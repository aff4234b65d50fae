"""Spreads work over processes."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from resync.engine.inputs import Inputs
from resync.syntax.outline import Declaration

_MIN_BYTES = 60_000  # of code to analyse, below which forking costs more than it saves
_MAX_YOUNG_OBJECTS = 1_000_000  # some 200 MB, which most runs never reach

T = TypeVar("T")
R = TypeVar("R")

# Forked workers inherit the project through this, so that only results are ever pickled.
_work: list[Callable[[int], Any]] = []
_blocks_alive = [6_000_000]  # the most that a full collection has left; the next comes at twice as many


@contextmanager
def collecting_by_hand() -> Iterator[None]:
    """The model is millions of long-lived objects, which the collector would go through again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _tidily(work: Callable[[T], R], item: T) -> R:
    """An analysis leaves cycles among the youngest objects, and a round of repair among older ones too."""
    result = work(item)
    if gc.get_count()[0] > _MAX_YOUNG_OBJECTS:
        gc.collect(0)
        if sys.getallocatedblocks() > 2 * _blocks_alive[0]:
            gc.collect()
            _blocks_alive[0] = max(sys.getallocatedblocks(), _blocks_alive[0])
    return result


def _run(index: int) -> Any:
    return _work[-1](index)


def _start_worker() -> None:
    import multiprocessing
    import signal
    from threading import Thread

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is the parent's to report
    # A parent that is killed cannot shut the pool down, and its workers would hold its output open for ever.
    Thread(target=end_with_parent, daemon=True).start()


def size_of(group: Iterable[Declaration]) -> int:
    return sum(definition.end - definition.start for definition in group)


def map_in_order(work: Callable[[T], R], items: list[T], size: Callable[[T], int], inputs: Inputs) -> Iterator[R]:
    sizes = list(map(size, items))
    if inputs.jobs < 2 or len(items) < 2 or sum(sizes) < _MIN_BYTES or not hasattr(os, "fork"):
        for done, item in enumerate(items, 1):
            yield _tidily(work, item)
            inputs.progress(done, len(items))
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    _work.append(lambda index: _tidily(work, items[index]))
    gc.collect(0)  # or each worker would do so, and copy every page that it touches
    pool = ProcessPoolExecutor(inputs.jobs, multiprocessing.get_context("fork"), _start_worker)
    try:
        # The largest stays here, where what it works out is of use to the next round.
        largest, *others = sorted(range(len(items)), key=lambda index: -sizes[index])
        futures = {index: pool.submit(_run, index) for index in others}
        own = _run(largest)
        for index in range(len(items)):
            yield own if index == largest else futures[index].result()
            inputs.progress(index + 1, len(items))
    finally:
        pool.shutdown(cancel_futures=True)
        _work.pop()
