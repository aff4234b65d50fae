"""The compile backend: does nvcc take the rewrite, and did each edit reach device code?

A marker on each changed line shows, after preprocessing, whether the line is live and in which functions it ends
up. Debug PTX has a `.loc` for every function that was compiled, which leaves out a template that was never used.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from resync.syntax.lexing import words_in
from resync.validate.extract.cutting import cut_for, cut_out
from resync.validate.extract.instances import Instances
from resync.validate.extract.program import Program
from resync.validate.extract.version import Version, place
from resync.validate.gpu import build, registers
from resync.validate.gpu.blockers import Blocker, blockers_in
from resync.validate.launch.spec import Launch
from resync.validate.outcomes import DoesNotCompile, NotRun, Outcome, Result, shown
from resync.validate.processes import in_parallel, scratch
from resync.validate.scope import Scope
from resync.validate.subjects import Subject, Subjects
from resync.validate.toolchain import compile_with, nvcc

MARKER = "resync_edit_"
# Where a marker can go: after the code of a line, unless the line is a comment or a directive that holds no code.
CODE = re.compile(
    rb"(?m)^(?![ \t]*(?:#(?![ \t]*define[ \t]+\w+\S*[ \t]+\S)|//|/\*|\* |\*/))"
    rb"""(?:"(?:\\.|[^"\\\n])*"|/(?![/*])|\\(?!\r?$)|[^/\\"\r\n])*[^\s\\/]"""
)
RANKS = ("dead", "unused", "compiled", "failed")
Lines = dict[str, set[int]]


class Change(NamedTuple):
    path: Path
    line: int  # in the original
    new_lines: range  # counted from 0


class Sighting(NamedTuple):
    """What compiling one file showed of one change."""

    kind: str
    outcome: Outcome


def compile_edits(scope: Scope, jobs: int, progress: Callable[[int, int], None]) -> list[Result]:
    changes = [change for path in scope.rewritten for change in _changes(scope, path)]
    marked = {path: _marked(text, path, changes) for path, text in scope.rewritten.items()}
    dead = Sighting("dead", Outcome("not-run", "it is in an #if arm that these flags do not take"))
    sightings: list[list[Sighting]] = [[dead] for _ in changes]
    units = scope.units

    def inspect(unit: Path) -> None:
        own = [index for index, change in enumerate(changes) if change.path == unit]
        # A header may not stand alone, so it is compiled only for what no other file has shown.
        if unit.suffix == ".cu" or any(_best(sightings[index]).kind != "compiled" for index in own):
            try:
                for index, sighting in _sightings(scope, unit, marked):
                    sightings[index].append(sighting)
            except NotRun as reason:
                for index in own:
                    sightings[index].append(Sighting("unused", Outcome.not_run(reason)))

    for is_header in (False, True):
        in_parallel(inspect, [unit for unit in units if (unit.suffix != ".cu") == is_header], jobs, progress)
    edits = [
        Result(change.path, f"line {change.line}", "compile", _best(seen).outcome)
        for change, seen in zip(changes, sightings, strict=True)
    ]
    return [*edits, *_register_results(scope, jobs)]


def what_stops_the_build(scope: Scope, jobs: int, progress: Callable[[int, int], None]) -> list[Blocker]:
    """In every program in view, with the rewrite in place. A header's trouble is listed once."""
    try:
        found = in_parallel(lambda file: blockers_in(scope.rewrite(file)), scope.programs, jobs, progress)
    except NotRun:  # each edit's result says which tool is missing
        return []
    return list(dict.fromkeys(blocker for each in found for blocker in each))


def _register_results(scope: Scope, jobs: int) -> list[Result]:
    """For the kernels that no longer fit a block that they are launched with, or that spill more."""

    def check(subject: Subject) -> Result | None:
        if (
            not subject.root
            or isinstance(subject.comparison, NotRun)
            or max(subject.real_blocks, default=0) <= registers.ALWAYS_FITS
        ):
            return None
        launch, fine = subject.launch, Outcome("compiled", "it fits its block")
        if subject.root.template_parameters and not launch.template_arguments:
            launch = replace(
                launch, template_arguments=next(Instances(subject.comparison.original, subject.root).first_tries())
            )
        with suppress(NotRun):
            if (
                outcome := registers.with_check(fine, subject.comparison.pair(launch, {}), subject.real_blocks)
            ) != fine:
                return Result(launch.file, launch.label, "compile", outcome)
        return None

    subjects = Subjects(scope, {unit: scope.compare(unit) for unit in scope.units}).kernels()
    return list(filter(None, in_parallel(check, subjects, jobs, lambda done, total: None)))


def _best(sightings: Sequence[Sighting]) -> Sighting:
    """One file that fails outweighs all that compile."""
    return max(sightings, key=lambda sighting: RANKS.index(sighting.kind))


def _changes(scope: Scope, path: Path) -> Iterator[Change]:
    old, new = scope.session.source(path).data.split(b"\n"), scope.rewritten[path].split(b"\n")
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(1):
        blocks = [block for block in group if block[0] != "equal"]
        # A deletion has no line of its own, so its neighbours stand for it.
        first, last = (
            (blocks[0], blocks[-1]) if any(block[0] != "delete" for block in blocks) else (group[0], group[-1])
        )
        if any(map(CODE.match, new[first[3] : last[4]])):
            yield Change(path, blocks[0][1] + 1, range(first[3], last[4]))


def _marked(text: bytes, path: Path, changes: Sequence[Change]) -> bytes:
    lines = text.split(b"\n")
    for index, change in enumerate(changes):
        for number in change.new_lines if change.path == path else ():
            lines[number] = CODE.sub(rb"\g<0> %s%d " % (MARKER.encode(), index), lines[number], count=1)
    return b"\n".join(lines)


def _sightings(scope: Scope, unit: Path, marked: dict[Path, bytes]) -> Iterator[tuple[int, Sighting]]:
    version = scope.rewrite(unit)
    probe = Program(scope.with_overlay(unit, marked)).listing
    places = [(int(match[1]), *probe.place(match.start())) for match in re.finditer(rf"{MARKER}(\d+)", probe.code)]
    if not places:
        return
    program = Program(version)
    launches = [launch for launch in scope.configured if launch.file == unit and launch.template_arguments]
    try:
        compiled, how = _compile(scope, program, launches)
    except DoesNotCompile as error:
        sighting = _blame(scope, unit, launches, error)
        yield from ((index, sighting) for index, _, _ in places)
        return
    functions = _function_lines(program, {file for _, file, _ in places})
    reached = Sighting("compiled", Outcome("compiled", how))
    unused = Sighting("unused", Outcome("not-run", "no device code uses its function; a launch would instantiate it"))
    for index, file, line in places:
        around = [lines for lines in functions[file] if line in lines]
        yield index, reached if not around or any(compiled[file].intersection(lines) for lines in around) else unused


def _compile(scope: Scope, program: Program, launches: Sequence[Launch]) -> tuple[Lines, str]:
    """The whole file if it builds. Most legacy files stop at a removed header, and then its device code alone."""
    unit = shown(program.version.file)
    try:
        lines = _compile_whole(program.version)
    except DoesNotCompile as error:
        if _builds(lambda: _compile_whole(scope.original(program.version.file))):
            raise
        return _compile_device_code(scope, program, launches), f"in the device code of {unit}, cut out because: {error}"
    for file, numbers in (_compile_device_code(scope, program, launches) if launches else {}).items():
        lines[file] |= numbers
    return lines, f"in {unit}"


def _blame(scope: Scope, unit: Path, launches: Sequence[Launch], error: DoesNotCompile) -> Sighting:
    """The same error before and after proves nothing, unless it is a legacy call that the rewrite has left."""
    original = scope.original(unit)
    if _builds(lambda: _compile_whole(original)) or _builds(
        lambda: _compile_device_code(scope, Program(original), launches, shimmed=True)
    ):
        return Sighting("failed", Outcome("failed", f"the rewrite does not compile: {error}"))
    return Sighting("unused", Outcome("not-run", f"neither the original nor the rewrite compiles: {error}"))


def _builds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except DoesNotCompile:
        return False
    return True


def _compile_whole(version: Version) -> Lines:
    with scratch() as folder:
        file, flags = place(version, folder / "tree", lambda written: f"#include {written}")
        return _compiled_lines(file, flags, version, folder)


def _compile_device_code(scope: Scope, program: Program, launches: Sequence[Launch], shimmed: bool = False) -> Lines:
    """The kernels, and the functions in edited files."""
    edited = set(map(str, scope.rewritten))
    functions = (item for item in program.listing.outermost if item.runs_on_device and item.has_body)
    roots = [
        item
        for item in functions
        if item.is_kernel or (item.place.file in edited and program.needs(item) == [frozenset({item.name})])
    ]
    instances = [cut_for(program, program.root_of(launch), launch, {}) for launch in launches]
    text = build.device_source(cut_out(program, roots, words_in(" ".join(each.address for each in instances))))
    text += "".join(
        build.instantiation(each, f"resync_entry{index}")
        for index, each in enumerate(instances)
        if each.root in roots and each.root.is_kernel
    )
    with scratch() as folder:
        (folder / "device.cu").write_bytes((build.shimmed(text) if shimmed else text).encode("latin-1"))
        flags = [program.version.standard, *program.version.code_flags]
        return _compiled_lines(folder / "device.cu", flags, program.version, folder)


def _compiled_lines(source: Path, flags: Sequence[str], version: Version, folder: Path) -> Lines:
    """It goes on to a cubin, since only ptxas rejects a legacy vote."""
    root, kept = str(folder / "tree"), folder / "kept"
    kept.mkdir()
    command = [nvcc(), "-x", "cu", *flags, f"-arch={version.target}", "-w", "-G", "-cubin"]
    compile_with([*command, "--keep", "--keep-dir", kept, source, "-o", folder / "built.cubin"], root)
    ptx = next(kept.glob("*.ptx")).read_text(errors="surrogateescape")
    files = {number: name.removeprefix(root) for number, name in re.findall(r'\.file\s+(\d+) "(.*?)"', ptx)}
    files = {number: os.path.realpath(_unescaped(name)) for number, name in files.items()}
    lines: Lines = defaultdict(set)
    for number, line in set(re.findall(r"\.loc\s+(\d+) (\d+)", ptx)):
        lines[files[number]].add(int(line))
    return lines


def _unescaped(name: str) -> str:
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda match: bytes([int(match[1], 8)]), os.fsencode(name)))


def _function_lines(program: Program, files: set[str]) -> dict[str, list[range]]:
    lines = defaultdict(list)
    for item in program.listing.items:
        if item.has_body and item.place.file in files:
            lines[item.place.file].append(program.listing.lines_of(item))
    return lines
