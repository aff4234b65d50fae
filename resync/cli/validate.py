"""`resync validate`, and the validation behind `resync fix --validate`."""

from __future__ import annotations

import signal
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from resync.api import Plan
from resync.cli import verdicts
from resync.cli.job import Job
from resync.cli.options import PATH, ProjectCommand
from resync.cli.verdicts import Report
from resync.embedded import HostSession
from resync.engine import Session, Transaction
from resync.patch import changes_of
from resync.project.git import repository_of
from resync.project.revision import inputs_at, texts_at
from resync.validate import project_tests, toolchain
from resync.validate.compiling import compile_edits, what_stops_the_build
from resync.validate.cpu.backend import DEFAULT_LIMIT
from resync.validate.gpu import bundle
from resync.validate.launch.spec import launch_fields
from resync.validate.outcomes import Cause, NotRun, Outcome, Result
from resync.validate.processes import scratch
from resync.validate.proving import Proofs, Prover, strongest_backend
from resync.validate.scope import Scope
from resync.validate.tally import Standing, standings_of_fixes, standings_of_functions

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
@click.option("--since", metavar="REVISION", help="Validate what has changed since this git revision.")
@click.option("--run", "command", metavar="COMMAND", help="Run the project's own tests on a patched copy.")
@click.option("--kernel", metavar="NAME", help="Run only this kernel.")
@click.option("--grid", metavar="X[,Y,Z]", callback=_sizes, help="The number of blocks.")
@click.option("--block", metavar="X[,Y,Z]", callback=_sizes, help="The number of threads in a block.")
@click.option("--shared-bytes", type=int, metavar="N", help="Dynamic shared memory.")
@click.option("--template-argument", "template_arguments", multiple=True, metavar="ARGUMENT", help="Each, in order.")
@click.option("--arg", "args", multiple=True, metavar="NAME=VALUE", callback=_named, help="n=200 or in=8192:0..999.")
@click.option("--global", "globals", multiple=True, metavar="NAME=VALUE", callback=_named, help="Set a variable.")
@click.option("--tolerance", type=float, help="Relative, for floating point.  [default: 1e-5, or chosen]")
@click.option("--seed", type=int, help="For random values.  [default: 0]")
@click.option("--timeout", type=SECONDS, metavar="SECONDS", help="For each run.  [default: 60, or 3600 for --run]")
@click.option("--build-only", type=PATH, metavar="FOLDER", help="Build for the gpu backend, to run elsewhere.")
@click.option("--from-build", type=PATH, metavar="FOLDER", help="Run what --build-only wrote.")
@click.option("--output-format", type=click.Choice(["table", "json"]), default="table", help="[default: table]")
def validate(
    job: Job,
    backend: str | None,
    against: Path | None,
    since: str | None,
    command: str | None,
    timeout: float | None,
    build_only: Path | None,
    from_build: Path | None,
    output_format: str,
    **launch: Any,
) -> None:
    """Compile and run the original and the rewrite, and compare them. No source file is changed."""
    stated = _stated_launch(launch)
    if from_build and (build_only or against or since or stated):
        raise click.UsageError("--from-build runs a finished build, so it takes no rewrite and no launch")
    if against and since:
        raise click.UsageError("--against and --since each name a rewrite, so give only one")
    backend = _backend(backend, bool(build_only or from_build), bool(command), bool(stated))
    if build_only:
        bundle.require_vacant(build_only)

    _end_processes_on_signals()
    prover = _prover(job, backend or "command", timeout)
    if from_build:
        with bundle.opened(from_build) as (entries, folder), job.terminal.progress("Running"):
            report = Report(prover.run_built(entries, folder))
    else:
        if against or since:
            (scope, patched), fixes = _scope_by_hand(job, against, since, stated), None
        else:
            plan = _plan(job)
            scope, patched, fixes = _scope_of(plan, stated), plan.contents(), _inner_fixes(plan)
        report = _validated(job, prover, scope, fixes, build_only)
        if command and scope.rewritten:
            report.results.append(
                project_tests.run_project_tests(command, patched, timeout or project_tests.DEFAULT_LIMIT)
            )
    _show(job, report, prover.backend, output_format, on_device=not build_only)
    sys.exit(0 if report.passed else 1)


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


def proved_part(job: Job, plan: Plan) -> tuple[Plan, dict[Transaction, Cause]]:
    """With why each other fix was dropped. When one is, what ran beside it is validated again without it."""
    _end_processes_on_signals()
    prover, dropped = _prover(job, strongest_backend(), None), dict[Transaction, Cause]()
    while plan.transactions:
        report = _validated(job, prover, _scope_of(plan, {}), _inner_fixes(plan), None)
        job.terminal.say(
            [*verdicts.table(report.results, job.terminal.err), *verdicts.summary(report, prover.backend), ""]
        )
        standings = dict(zip(plan.transactions, report.standings, strict=True))
        dropped |= {fix: standing.cause for fix, standing in standings.items() if standing.cause}
        plan = plan.only(fix for fix in standings if fix not in dropped)
        shaken = [user for standing in standings.values() if standing.cause for user in standing.users]
        if not any(user in shaken for fix in plan.transactions for user in standings[fix].users):
            break
    return plan, dropped


def _end_processes_on_signals() -> None:
    """Compilers and kernels run in sessions of their own, so they end only if this process unwinds."""
    for number in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
        signal.signal(number, signal.default_int_handler)


def _prover(job: Job, backend: str, timeout: float | None) -> Prover:
    return Prover(backend, timeout or DEFAULT_LIMIT, job.workspace.settings(Path.cwd()).jobs, job.terminal.advance)


def _plan(job: Job) -> Plan:
    review = job.review()
    with job.terminal.progress("Planning fixes"):
        return review.plan()


def _inner_fixes(plan: Plan) -> list[Transaction]:
    """CUDA that lives in a string is compiled as the snippet that it is."""
    return list(map(plan.review.hosted.inner, plan.transactions))


def _scope_of(plan: Plan, stated: Mapping[str, Any]) -> Scope:
    session, fixes = plan.review.session, _inner_fixes(plan)
    mended = {(finding.rule, finding.span): finding for fix in fixes for finding in fix.findings}
    left = [finding for finding in session.untried_report().findings if (finding.rule, finding.span) not in mended]
    rewritten = {change.path: change.new for change in changes_of(fixes, session.source)}
    return Scope(plan.review.workspace, session, rewritten, list(mended.values()), left, stated)


def _scope_by_hand(
    job: Job, against: Path | None, since: str | None, stated: Mapping[str, Any]
) -> tuple[Scope, dict[Path, bytes]]:
    """With the files as a patched copy would have them. The rewrite is taken to be meant for every finding."""
    if against and len(job.files) != 1:
        raise click.UsageError("--against needs exactly one file as PATH: the original")
    workspace, overlay = job.workspace, {job.files[0]: against.read_bytes()} if against else {}
    before = replace(workspace.inputs(job.files, job.overlay, job.named), progress=job.terminal.advance)
    after = workspace.inputs(job.files, {**job.overlay, **overlay}, job.named)
    if since:
        before = inputs_at(texts_at(since, repository_of(job.files or job.named), {*before.evidence}), before)
    old, new = (
        HostSession(each, workspace.hosts, lambda inner: Session(inner, workspace.rules)).engine
        for each in (before, after)
    )
    texts = ((path, new.inputs.read(path)) for path in (*new.inputs.files, *new.inputs.evidence))
    rewritten = {
        path: text for path, text in texts if text is not None and (path in overlay or text != old.inputs.read(path))
    }
    with job.terminal.progress("Checking"):
        return Scope(workspace, old, rewritten, old.untried_report().findings if rewritten else (), (), stated), overlay


def _validated(
    job: Job, prover: Prover, scope: Scope, fixes: Sequence[Transaction] | None, build_only: Path | None
) -> Report:
    """`fixes` is None for a rewrite by hand."""
    if prover.backend == "compile":
        with job.terminal.progress("Compiling"):
            results = compile_edits(scope, prover.jobs, prover.progress) if scope.rewritten else []
            return Report(results, blockers=what_stops_the_build(scope, prover.jobs, prover.progress))
    if prover.backend == "command" or not scope.rewritten:
        return Report([])
    with job.terminal.progress("Building" if build_only else "Validating"):
        proofs = _build(prover, scope, build_only) if build_only else prover.prove(scope)
    standings = standings_of_functions(proofs) if fixes is None else standings_of_fixes(scope, proofs, fixes)
    if scope.stated.get("kernel"):
        standings = [standing for standing in standings if standing.users]
    results = [*proofs.results, *_never_run(scope, proofs, standings, prover.backend)]
    return Report(results, [] if build_only else standings, "changed function" if fixes is None else "fix")


def _build(prover: Prover, scope: Scope, target: Path) -> Proofs:
    with scratch() as folder:
        proofs = prover.prepare(scope, folder)
        bundle.save([proof.built or bundle.Entry(proof.result, "", None) for proof in proofs.each], folder, target)
    waiting = Outcome("compiled", f"run it with: resync validate --from-build {target}")
    proofs.each = [
        replace(each, result=replace(each.result, outcome=waiting)) if each.built else each for each in proofs.each
    ]
    return proofs


def _never_run(scope: Scope, proofs: Proofs, standings: Sequence[Standing], backend: str) -> list[Result]:
    """Silence must not stand in for a pass."""
    heard = {result.path for result in proofs.results}
    found = [
        Result(file, "", backend, Outcome.not_run(each))
        for file, each in proofs.comparisons.items()
        if isinstance(each, NotRun) and file not in heard
    ]
    for (file, _), function, _, _, cause, users in standings:
        if cause in (Cause.DEAD_ARM, Cause.NO_USER) and not users:
            found.append(Result(Path(file), function, backend, Outcome("not-run", cause, cause=cause)))
    if not proofs.each and not found:
        unused = Outcome("not-run", "the rewrite changes no device code", cause=Cause.NO_USER)
        found = [Result(path, "", backend, unused) for path in scope.rewritten]
    return found


def _show(job: Job, report: Report, backend: str, output_format: str, on_device: bool) -> None:
    terminal, device = job.terminal, toolchain.device() if backend == "gpu" and on_device else None
    if output_format == "json":
        terminal.result(verdicts.as_json(report, backend, device.name if device else None))
    else:
        lines = [*verdicts.table(report.results, terminal.out), *verdicts.blockers(report.blockers, terminal.out)]
        terminal.result("".join(f"{line}\n" for line in lines))
    terminal.say(verdicts.summary(report, f"{backend} ({device.name})" if device else backend))
