"""Building an extracted kernel with nvcc. It needs no GPU."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from resync.syntax.files import quoted
from resync.validate.extract.cutting import ENTRY_HEADER, GENERATED, LEFT_OUT, Extract
from resync.validate.launch.layouts import read_signature
from resync.validate.launch.memory import Interface
from resync.validate.outcomes import Cause, NotRun
from resync.validate.toolchain import compile_with, device, nvcc

SHIM = Path(__file__).with_name("shim.cuh")
LEGACY_CALL = re.compile(r"\b__(?:shfl(?:_up|_down|_xor)?|ballot|any|all)\b")
LEGACY_PTX = re.compile(r"\b(shfl|vote)(\.(?:up|down|bfly|idx|ballot|any|all|uni)\b[^;\"]*)")
BARRIER = re.compile(r"\b__syncthreads\s*\(\s*\)")
# A header of another library may be broken or slow, and only host code can have needed it.
DEVICE_HEADER = re.compile(
    r"(?:assert|float|limits|math|stddef|stdint|stdio|stdlib|string)\.h|c(?:assert|float|limits|math|std\w+|string)"
    r"|algorithm|array|functional|limits|type_traits|utility|iterator"
    r"|(?:cuda_(?:fp\d+|bf16|pipeline)|cooperative_groups|cuComplex|curand_kernel|math_constants|mma)\.h"
)


class Resources(NamedTuple):
    """Of one thread."""

    registers: int
    spilled_bytes: int


def target(extract: Extract) -> str:
    """The device's own architecture, unless the flags name that with a suffix, as in sm_90a."""
    found, version = device(), extract.program.version
    return f"sm_{found.arch}" if found and found.arch != version.arch else version.target


def device_source(extract: Extract) -> str:
    """As Latin-1, with those outside headers that exist and that device code may need."""
    headers = [
        name
        for name in ("stdint.h", "float.h", "limits.h", *extract.program.outside_headers)
        if DEVICE_HEADER.fullmatch(name) or ("/" in name and name.split("/")[0] in extract.vocabulary)
    ]
    includes = "".join(f"#if __has_include(<{name}>)\n#include <{name}>\n#endif\n" for name in headers)
    own = f"#include {quoted(str(ENTRY_HEADER))}\n#define {LEFT_OUT}(why) __trap()\n"
    return "".join([includes, own, *_lines(extract), "\n"])


def _lines(extract: Extract) -> Iterator[str]:
    last = None
    for word, place in zip(extract.tokens.words, extract.tokens.places, strict=True):
        if place != last:
            file = re.sub(r'["\\]', r"\\\g<0>", quoted(place.file)[1:-1])
            yield f'\n#line {place.line} "{file}"\n'
        yield f"{word} "
        last = None if word.startswith("#") else place


def instantiation(extract: Extract, function: str) -> str:
    return (
        f'#line 1 "{GENERATED}"\n'
        + extract.beside_root(f"void* {function}() {{ return (void*){extract.address}; }}")
        + "\n"
    )


def shimmed(text: str) -> str:
    """Legacy calls and instructions take the lanes that happen to be converged."""
    text = LEGACY_PTX.sub(r"{ .reg .b32 resync_lanes; activemask.b32 resync_lanes; \1.sync\2, resync_lanes; }", text)
    return f"#include {quoted(str(SHIM))}\n" + LEGACY_CALL.sub(r"resync\g<0>", text).replace(
        "resync_lanes; };", "resync_lanes; }"
    )


def interface_of(extract: Extract, folder: Path) -> Interface:
    """From a build with debug information, which is of no other use."""
    source, cubin = folder / "described.cu", folder / "described.cubin"
    text = shimmed(device_source(extract)) + instantiation(extract, "resync_entry")
    source.write_bytes(f"{text}{extract.beside_root(extract.signature)}\n".encode("latin-1"))
    compile_with(
        [nvcc(), f"-arch={target(extract)}", *_flags(extract), "-G", "-cubin", source, "-o", cubin], f"{folder}/"
    )
    interface = extract.interface(read_signature(cubin))
    cubin.unlink()
    return interface


def build(extract: Extract, program: Path) -> Resources:
    """Leaves the files that runner.py loads, named like `program`."""
    return _assemble(device_source(extract), extract, program)


def build_shimmed(extract: Extract, program: Path, unalign_barriers: bool) -> Resources:
    """A barrier that is not aligned may pair with any other."""
    text = shimmed(device_source(extract))
    return _assemble(BARRIER.sub("__barrier_sync(0)", text) if unalign_barriers else text, extract, program)


def build_for_pascal(extract: Extract, program: Path, compiler: str) -> None:
    """A current driver still runs PTX for compute_60, and keeps the old convergence for it."""
    _to_ptx(device_source(extract), extract, program, [compiler, "-arch=compute_60"])


def _flags(extract: Extract) -> list[str]:
    return [extract.program.version.standard, *extract.program.version.code_flags, "-w"]


def _assemble(text: str, extract: Extract, program: Path) -> Resources:
    compiler = [nvcc(), f"-arch={target(extract)}"]
    kernel = _to_ptx(text, extract, program, compiler)
    # Only this second step rejects a legacy vote.
    flags = [*extract.program.version.code_flags, "-lineinfo", "-cubin", "--resource-usage"]
    finished = compile_with(
        [*compiler, *flags, program.with_suffix(".ptx"), "-o", program.with_suffix(".cubin")], f"{program.parent}/"
    )
    usage = re.search(
        rf"for {re.escape(kernel)}\n.*?(\d+) bytes spill stores.*?Used (\d+) registers",
        finished.errors + finished.output,
        re.DOTALL,
    )
    return Resources(int(usage[2]), int(usage[1])) if usage else Resources(0, 0)


def _to_ptx(text: str, extract: Extract, program: Path, compiler: list[str]) -> str:
    """Gives the kernel's symbol."""
    source, ptx = program.with_suffix(".cu"), program.with_suffix(".ptx")
    source.write_bytes((text + instantiation(extract, "resync_entry")).encode("latin-1"))
    compile_with([*compiler, *_flags(extract), "-lineinfo", "-ptx", source, "-o", ptx], f"{program.parent}/")
    code = os.fsdecode(ptx.read_bytes())
    name = extract.root.name if extract.root and extract.root.is_kernel else "call_helper"
    if (kernel := _symbol(name, re.findall(r"\.entry\s+([\w$]+)", code))) is None:
        raise NotRun(f"nvcc gave no single kernel named `{name}`", cause=Cause.BUILD)
    variables = re.findall(r"(?m)^(?:\.\w+ )*\.(?:const|global) [^=;\n]*?([\w$]+)(?:\[\d+\])? *[=;]", code)
    symbols = {"kernel": kernel, "globals": {name: _symbol(name, variables) for name in extract.variables}}
    program.with_suffix(".json").write_text(json.dumps(symbols))
    return kernel


def _symbol(name: str, symbols: list[str]) -> str | None:
    """The one symbol that spells the name, plain or mangled."""
    plain = name.rpartition("::")[2]
    found = [symbol for symbol in symbols if symbol == plain] or [
        each for each in symbols if f"{len(plain)}{plain}" in each
    ]
    return found[0] if len(found) == 1 else None
