"""`resync validate`, and the validation behind `resync fix --validate`."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from resync.cli import verdicts
from resync.cli.job import Job
from resync.cli.options import PATH, ProjectCommand
from resync.cli.terminal import Terminal
from resync.engine import Session, Transaction
from resync.patch import changes_of
from resync.project import Workspace
from resync.source import Edit
from resync.validate import bundle, cpu, project_tests, toolchain
from resync.validate.backends import Runner, strongest_backend
from resync.validate.compiling import compile_edits
from resync.validate.launch import launch_fields
from resync.validate.outcomes import Outcome, Result
from resync.validate.processes import scratch
from resync.validate.scope import Scope, reaches

BACKENDS = click.Choice(["auto", "compile", "cpu", "gpu"])
SECONDS = click.FloatRange(0, 1e6, min_open=True)


def _sizes(context: click.Context, parameter: click.Parameter, text: str | None) -> list[int] | None:
    return None if text is None else [click.INT(size, parameter, context) for size in text.split(",")]


def _named(context: click.Context, parameter: click.Parameter, items: tuple[str, ...]) -> dict[str, Any] | None:
    values: dict[str, Any] = {}
    for name, equals, value in (item.partition("=") for item in items):
        if not (name and equals and value):
            raise click.BadParameter(f"`{name}{equals}{value}` is not NAME=VALUE")
        values[name] = [field.strip() for field in value[1:-1].split(",")] if value[0] + value[-1] == "[]" else value
    return values or None


@click.command(cls=ProjectCommand)
@click.option("--backend", type=BACKENDS, help="`auto` takes the strongest that this machine has.  [default: auto]")
@click.option("--against", type=PATH, metavar="FILE", help="Validate this rewrite of PATH, and not resync's.")
@click.option("--run", "command", metavar="COMMAND", help="Run the project's own tests on a patched copy.")
@click.option("--kernel", metavar="NAME", help="Run only this kernel.")
@click.option("--grid", metavar="X[,Y,Z]", callback=_sizes, help="The number of blocks.")
@click.option("--block", metavar="X[,Y,Z]", callback=_sizes, help="The number of threads in a block.")
@click.option("--shared-bytes", type=int, metavar="N", help="Dynamic shared memory.")
@click.option("--template-argument", "template_arguments", multiple=True, metavar="ARGUMENT", help="Each, in order.")
@click.option("--arg", "args", multiple=True, metavar="NAME=VALUE", callback=_named, help="n=200 or in=8192:0..999.")
@click.option("--global", "globals", multiple=True, metavar="NAME=VALUE", callback=_named, help="Set a variable.")
@click.option("--tolerance", type=float, help="Relative, for floating point.  [default: 1e-5]")
@click.option("--seed", type=int, help="For random values.  [default: 0]")
@click.option("--timeout", type=SECONDS, metavar="SECONDS", help="For each run.  [default: 60, or 3600 for --run]")
@click.option("--build-only", type=PATH, metavar="FOLDER", help="Build for the gpu backend, to run elsewhere.")
@click.option("--from-build", type=PATH, metavar="FOLDER", help="Run what --build-only wrote.")
@click.option("--output-format", type=click.Choice(["table", "json"]), default="table", help="[default: table]")
def validate(
    job: Job,
    backend: str | None,
    against: Path | None,
    command: str | None,
    timeout: float | None,
    build_only: Path | None,
    from_build: Path | None,
    output_format: str,
    **launch: Any,
) -> None:
    """Compile and run the original and the rewrite, and compare them. No source file is changed."""
    stated = _stated_launch(launch)
    if from_build and (build_only or against or stated):
        raise click.UsageError("--from-build runs a finished build, so it takes no rewrite and no launch")
    backend = _backend(backend, bool(build_only or from_build), bool(command), bool(stated))
    if build_only:
        bundle.require_vacant(build_only)

    _end_processes_on_signals()
    terminal = job.terminal
    runner = _runner(job, backend or "command", timeout)
    if from_build:
        with bundle.opened(from_build) as (entries, folder), terminal.progress("Running"):
            results = runner.run_built(entries, folder)
    else:
        scope, transactions = _scope_against(job, against, stated) if against else _scope_of_fixes(job, stated)
        results = _build(runner, scope, build_only, terminal) if build_only else _run(runner, scope, terminal)
        if backend in ("cpu", "gpu") and not stated.get("kernel"):
            results += _never_run(scope, transactions, results, runner.backend)
        if command and scope.rewritten:
            limit = timeout or project_tests.DEFAULT_LIMIT
            results.append(project_tests.run_project_tests(command, scope.rewritten, limit))
    _show(results, runner.backend, output_format, terminal, on_device=not build_only)
    sys.exit(0 if all(result.passed for result in results) else 1)


def _stated_launch(options: dict[str, Any]) -> dict[str, Any]:
    table = {
        key.replace("_", "-"): list(value) if isinstance(value, tuple) else value for key, value in options.items()
    }
    return launch_fields({key: value for key, value in table.items() if value not in (None, [])}, "the command line")


def _backend(asked: str | None, is_bundled: bool, has_command: bool, has_launch: bool) -> str | None:
    """None if only the project's own tests are to run."""
    if is_bundled and (has_command or asked in ("cpu", "compile")):
        raise click.UsageError("--build-only and --from-build are for the gpu backend alone")
    if is_bundled:
        return "gpu"
    return strongest_backend() if asked == "auto" or (asked is None and (has_launch or not has_command)) else asked


def passing_transactions(workspace: Workspace, session: Session, transactions: list[Transaction]) -> list[Transaction]:
    """Those that some launch ran and none faulted. When one is dropped, the rest are validated again without it."""
    _end_processes_on_signals()
    job: Job = click.get_current_context().params["job"]
    runner, kept = _runner(job, strongest_backend(), None), transactions
    while kept:
        scope = _scope(workspace, session, job.files, kept, {})
        with job.terminal.progress("Validating"):
            ran = runner.run(scope)
        results = [result for _, result in ran]
        results += _never_run(scope, kept, results, runner.backend)
        job.terminal.say([*verdicts.table(results, job.terminal.err), verdicts.summary(results, runner.backend), ""])
        by_kernel = [(kernel, result) for launch, result in ran if (kernel := scope.kernel_of(launch))]
        passing = []
        for transaction in kept:
            seen = [result for kernel, result in by_kernel if reaches(kernel, transaction.edits)]
            decided = [result.passed for result in seen if result.outcome.verdict != "not-run"]
            if decided and all(decided):
                passing.append(transaction)
        dropped = [edit for transaction in kept if transaction not in passing for edit in transaction.edits]
        if not any(result.passed and reaches(kernel, dropped) for kernel, result in by_kernel):
            return passing
        kept = passing
    return kept


def _end_processes_on_signals() -> None:
    """Compilers and kernels run in sessions of their own, so they end only if this process unwinds."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)


def _runner(job: Job, backend: str, timeout: float | None) -> Runner:
    jobs = job.workspace.settings(Path.cwd()).jobs
    return Runner(backend, timeout or cpu.DEFAULT_LIMIT, jobs, job.terminal.advance)


def _scope(
    workspace: Workspace, session: Session, files: list[Path], fixes: Sequence[Transaction], stated: Mapping[str, Any]
) -> Scope:
    rewritten = {change.path: change.new for change in changes_of(fixes, session.source)}
    return Scope(workspace, session, files, [edit for fix in fixes for edit in fix.edits], rewritten, stated)


def _scope_of_fixes(job: Job, stated: Mapping[str, Any]) -> tuple[Scope, Sequence[Transaction]]:
    review = job.review()
    with job.terminal.progress("Planning fixes"):
        plan = review.plan()
    return _scope(job.workspace, review.session, job.files, plan.transactions, stated), plan.transactions


def _scope_against(job: Job, against: Path, stated: Mapping[str, Any]) -> tuple[Scope, Sequence[Transaction]]:
    if len(job.files) != 1:
        raise click.UsageError("--against needs exactly one file as PATH: the original")
    (file,) = job.files
    session = Session(job.workspace.inputs(job.files, job.overlay), job.workspace.rules)
    edit = Edit(file, 0, len(session.source(file).data), against.read_bytes())
    return Scope(job.workspace, session, job.files, [edit], {file: edit.text}, stated), ()


def _run(runner: Runner, scope: Scope, terminal: Terminal) -> list[Result]:
    if runner.backend == "command" or not scope.rewritten:
        return []
    with terminal.progress("Validating"):
        if runner.backend == "compile":
            return compile_edits(scope, runner.jobs, runner.progress)
        return [result for _, result in runner.run(scope)]


def _build(runner: Runner, scope: Scope, target: Path, terminal: Terminal) -> list[Result]:
    with scratch() as folder, terminal.progress("Building"):
        _, entries = runner.build(scope, folder)
        bundle.save(entries, folder, target)
    waiting = Outcome("compiled", f"run it with: resync validate --from-build {target}")
    return [
        Result(path, subject, "gpu", state if isinstance(state, Outcome) else waiting)
        for path, subject, _, state in entries
    ]


def _never_run(scope: Scope, fixes: Sequence[Transaction], results: Sequence[Result], backend: str) -> list[Result]:
    """Silence must not stand in for a pass."""

    def missed() -> Iterator[tuple[Path, str, str]]:
        for finding in (fix.findings[0] for fix in scope.unreached(fixes)):
            yield finding.span.path, finding.function, "no kernel in view uses this fix; add the file of one that does"
        if not results and not fixes:
            yield from ((path, "", "the rewrite changes no kernel that has a launch") for path in scope.rewritten)

    return [Result(path, subject, backend, Outcome("not-run", reason)) for path, subject, reason in missed()]


def _show(results: Sequence[Result], backend: str, output_format: str, terminal: Terminal, on_device: bool) -> None:
    device = toolchain.device() if backend == "gpu" and on_device else None
    if output_format == "json":
        terminal.result(verdicts.as_json(results, backend, device.name if device else None))
    elif results:
        terminal.result("".join(f"{line}\n" for line in verdicts.table(results, terminal.out)))
    named = f"{backend} ({device.name})" if device else backend
    terminal.say([verdicts.summary(results, named) if results else "There is no fix to validate."])
