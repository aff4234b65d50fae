"""Running other programs, so that none outlives its time limit or this process."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from resync.validate.outcomes import NotRun

Item = TypeVar("Item")
Value = TypeVar("Value")

KEPT_OUTPUT_BYTES = 1 << 20
PROGRESS_SECONDS = 0.5
POLL_SECONDS = 0.008
_interrupted = threading.Event()


class Finished(NamedTuple):
    status: int | None  # None at the time limit
    output: str
    errors: str
    seconds: float


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="resync-") as folder:
        yield Path(folder).resolve()


def run(command: Sequence[str | Path], limit: float, cwd: Path | None = None, is_tool: bool = False) -> Finished:
    """Ends the whole process group afterwards: a hung kernel outlives its sanitizer, and stalls every later run.

    A tool speaks English, and all of its output is kept.
    """
    with scratch() as folder, open(folder / "output", "wb") as output, open(folder / "errors", "wb") as errors:
        environment = {**os.environ, "TMPDIR": str(folder), **({"PWD": str(cwd)} if cwd else {})}
        environment |= {"LC_ALL": "C"} if is_tool else {}
        began = time.monotonic()
        try:
            process = subprocess.Popen(
                command,
                cwd=cwd,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
        except OSError as error:
            raise NotRun(f"cannot run {command[0]}: {error.strerror}") from error
        try:
            status = _wait(process, began + limit)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        said = (folder / "output").read_bytes().decode("latin-1") if is_tool else _ends_of(folder / "output")
        return Finished(status, said, _ends_of(folder / "errors"), time.monotonic() - began)


def in_parallel(
    work: Callable[[Item], Value], items: Sequence[Item], jobs: int, progress: Callable[[int, int], None]
) -> list[Value]:
    """Only the main thread hears Ctrl-C, so it tells the others to end what they run."""
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = [pool.submit(work, item) for item in items]
        waiting = set(futures)
        while waiting:
            done, waiting = wait(waiting, PROGRESS_SECONDS, FIRST_COMPLETED)
            for future in done:
                future.result()  # an error ends the rest at once
            progress(len(items) - len(waiting), len(items))
        return [future.result() for future in futures]
    except BaseException:
        _interrupted.set()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        _interrupted.clear()


def _wait(process: subprocess.Popen[bytes], deadline: float) -> int | None:
    while time.monotonic() < deadline:
        if _interrupted.is_set():
            raise KeyboardInterrupt
        with suppress(subprocess.TimeoutExpired):
            return process.wait(POLL_SECONDS)
    return None


def _ends_of(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(KEPT_OUTPUT_BYTES)
        file.seek(max(file.tell(), path.stat().st_size - KEPT_OUTPUT_BYTES))
        return (head + file.read()).decode(errors="replace")
