"""Spreads work over processes."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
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


def _tidy() -> None:
    """Earlier work has left cycles: an analysis among the youngest objects, and a round of repair among older ones."""
    if gc.get_count()[0] > _MAX_YOUNG_OBJECTS:
        gc.collect(0)
        if sys.getallocatedblocks() > 2 * _blocks_alive[0]:
            gc.collect()
            _blocks_alive[0] = max(sys.getallocatedblocks(), _blocks_alive[0])


def _run(index: int) -> Any:
    _tidy()
    return _work[-1](index)


def _start_worker() -> None:
    import multiprocessing
    import signal
    from threading import Thread

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.freeze()  # to look through what it has inherited would copy every page of that
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is the parent's to report
    # A parent that is killed cannot shut the pool down, and its workers would hold its output open for ever.
    Thread(target=end_with_parent, daemon=True).start()


def size_of(group: Iterable[Declaration]) -> int:
    return sum(definition.end - definition.start for definition in group)


def map_in_order(
    work: Callable[[T], R], items: list[T], size: Callable[[T], int], inputs: Inputs, keeps_largest: bool = False
) -> Generator[R, None, None]:
    """Even a lone item gets a worker, whose end frees its memory far faster than the collector can.

    With `keeps_largest`, that one is worked on here, where later work can build on it.
    """
    sizes = list(map(size, items))
    order = sorted(range(len(items)), key=lambda index: -sizes[index])
    here, apart = order[:keeps_largest], order[keeps_largest:]
    if inputs.jobs < 2 or not apart or (keeps_largest and _work) or sum(sizes) < _MIN_BYTES or not hasattr(os, "fork"):
        for done, item in enumerate(items, 1):
            _tidy()
            yield work(item)
            inputs.progress(done, len(items))
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    workers = 1 if _work else min(inputs.jobs, len(apart))  # inside a worker, the other cores are taken
    _tidy()
    _work.append(lambda index: work(items[index]))
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker)
    try:
        futures = {index: pool.submit(_run, index) for index in apart}
        own = {index: _run(index) for index in here}
        for index in range(len(items)):
            yield own[index] if index in own else futures[index].result()
            inputs.progress(index + 1, len(items))
    finally:
        pool.shutdown(cancel_futures=True)
        _work.pop()
