"""The `resync` command: arguments, streams and exit codes."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

import click

# Each is a module here with a command of the same name, imported only when it runs.
COMMANDS = ("check", "diff", "fix", "validate", "rule", "settings", "server")
FAILED = 2
INTERRUPTED = 130
BROKEN_PIPE = 141


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def main(self, *arguments: Any, **keywords: Any) -> Any:
        # Python leaves None for a stream that was closed, and the next file to be opened would take its number.
        sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
        sys.stdout = sys.stdout or open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115 (each write fails)
        sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
        try:
            return super().main(*arguments, **keywords)
        except OSError as error:  # from printing the help, or another error
            _fail(error)

    def invoke(self, ctx: click.Context) -> Any:
        # Nearly all that a run allocates lives until its end, so looking for garbage, then or before, is time lost.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except (KeyboardInterrupt, click.Abort) as interruption:
            click.echo("; ".join(["\nresync: interrupted", *interruption.args]), err=True)
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            _discard_output()
            ctx.exit(BROKEN_PIPE)
        except Exception as error:
            if os.environ.get("RESYNC_TRACEBACK"):
                raise
            _fail(error)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(None, "-V", "--version", package_name="resync-cuda", message="resync %(version)s")
def main() -> None:
    """Find CUDA code that synchronizes by luck, and repair it.

    Exits with 0 when there is nothing to report, 1 when there is, and 2 when it could not do its job.
    """


def _fail(error: Exception) -> NoReturn:
    with suppress(OSError):
        click.echo(f"resync: {_explain(error)}", err=True)
    _discard_output()
    sys.exit(FAILED)


def _explain(error: Exception) -> str:
    from concurrent.futures import BrokenExecutor
    from traceback import extract_tb

    from resync.patch import WriteError
    from resync.project import ConfigError

    if isinstance(error, ConfigError | WriteError):
        return f"error: {error}"
    if isinstance(error, BrokenExecutor):
        return "error: a worker process died, perhaps for lack of memory; try --jobs 1"
    if isinstance(error, OSError):
        return f"error: {error.filename or 'input or output failed'}: {error.strerror or error}"
    if isinstance(error, MemoryError):
        return "error: out of memory"
    frame = extract_tb(error.__traceback__)[-1]
    return (
        f"internal error: {type(error).__name__}: {error} ({os.path.basename(frame.filename)}:{frame.lineno})\n"
        "This is a bug in resync. Set RESYNC_TRACEBACK=1 for the details to report."
    )


def _discard_output() -> None:
    """Python flushes at exit, and would complain again of a stream that has already failed."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
