"""Building an extracted kernel with nvcc. It needs no GPU."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from resync.validate.extract import Extract
from resync.validate.launch import Launch
from resync.validate.outcomes import NotRun
from resync.validate.toolchain import OLDEST_ARCH, RUNTIME, compile_with, device, nvcc

LEGACY_CALL = re.compile(r"\b__(?:shfl(?:_up|_down|_xor)?|ballot|any|all)\b")
BARRIER = re.compile(r"\b__syncthreads\s*\(\s*\)")
# A header of another library may be broken or slow, and only host code can have needed it.
DEVICE_HEADER = re.compile(
    r"(?:assert|float|limits|math|stddef|stdint|stdio|stdlib|string)\.h|c(?:assert|float|limits|math|std\w+|string)"
    r"|algorithm|array|functional|limits|type_traits|utility|iterator"
    r"|(?:cuda_(?:fp\d+|bf16|pipeline)|cooperative_groups|cuComplex|curand_kernel|math_constants|mma)\.h"
)


def target_arch(extract: Extract) -> int:
    found = device()
    return found.arch if found else max(extract.version.arch, OLDEST_ARCH)


def device_source(extract: Extract) -> str:
    """With those outside headers that exist and that device code may need."""
    headers = [
        name
        for name in ("stdint.h", *extract.outside_headers)
        if DEVICE_HEADER.fullmatch(name) or ("/" in name and name.split("/")[0] in extract.vocabulary)
    ]
    return "".join(f"#if __has_include(<{name}>)\n#include <{name}>\n#endif\n" for name in headers) + extract.text


def instantiation(extract: Extract, launch: Launch, function: str) -> str:
    return f"void* {function}() {{ return (void*)&{extract.expression(launch)}; }}\n"


def build(extract: Extract, launch: Launch, program: Path) -> None:
    """Leaves the files that gpu_runner.py loads, named like `program`."""
    _assemble(device_source(extract), extract, launch, program)


def shimmed(text: str) -> str:
    """Legacy calls take the lanes that happen to be converged."""
    return f'#include "{RUNTIME / "shim.cuh"}"\n' + LEGACY_CALL.sub(r"resync\g<0>", text)


def build_shimmed(extract: Extract, launch: Launch, program: Path, unalign_barriers: bool) -> None:
    """A barrier that is not aligned may pair with any other."""
    text = shimmed(device_source(extract))
    _assemble(BARRIER.sub("__barrier_sync(0)", text) if unalign_barriers else text, extract, launch, program)


def build_for_pascal(extract: Extract, launch: Launch, program: Path, compiler: str) -> None:
    """A current driver still runs PTX for compute_60, and keeps the old convergence for it."""
    _to_ptx(device_source(extract), extract, launch, program, [compiler, "-arch=compute_60"])


def _assemble(text: str, extract: Extract, launch: Launch, program: Path) -> None:
    compiler = [nvcc(), f"-arch=sm_{target_arch(extract)}"]
    ptx = _to_ptx(text + extract.signature(launch, "__device__"), extract, launch, program, compiler)
    # Only this second step rejects a legacy vote.
    flags = [*extract.version.code_flags, "-lineinfo", "-cubin"]
    compile_with([*compiler, *flags, ptx, "-o", program.with_suffix(".cubin")], f"{program.parent}/")


def _to_ptx(text: str, extract: Extract, launch: Launch, program: Path, compiler: list[str]) -> Path:
    source, ptx = program.with_suffix(".cu"), program.with_suffix(".ptx")
    entry = instantiation(extract, launch, "resync_entry")
    source.write_bytes(os.fsencode(f'#include "{RUNTIME / "signature.h"}"\n{text}{entry}'))
    flags = [extract.version.standard, *extract.version.code_flags, "-w", "-lineinfo", "-ptx"]
    compile_with([*compiler, *flags, source, "-o", ptx], f"{program.parent}/")
    code = ptx.read_text(errors="replace")
    kernel = _symbol(extract.kernel, re.findall(r"\.entry\s+([\w$]+)", code))
    if kernel is None:
        raise NotRun(f"nvcc gave no single kernel named `{extract.kernel}`")
    variables = re.findall(r"(?m)^(?:\.\w+ )*\.(?:const|global) [^=;\n]*?([\w$]+)(?:\[\d+\])? *[=;]", code)
    symbols = {"kernel": kernel, "globals": {name: _symbol(name, variables) for name in launch.globals}}
    program.with_suffix(".json").write_text(json.dumps(symbols))
    return ptx


def _symbol(name: str, symbols: list[str]) -> str | None:
    """The one symbol that spells the name, plain or mangled."""
    plain = name.rpartition("::")[2]
    found = [symbol for symbol in symbols if symbol == plain or f"{len(plain)}{plain}" in symbol]
    return found[0] if len(found) == 1 else None
