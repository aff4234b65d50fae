"""The block that lets rewritten code build with toolkits older than CUDA 9."""

from __future__ import annotations

import re

from resync.source import Edit
from resync.syntax.lexing import BOM
from resync.syntax.preprocessor import Unit
from resync.syntax.primitives import LEGACY

_GUARD = "#if defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ < 9 && !defined(__syncwarp)"
_LINES = [
    _GUARD,
    *(f"#define {name}_sync(mask, ...) {name}(__VA_ARGS__)" for name in sorted(LEGACY)),
    "#define __syncwarp(...) __threadfence_block()",
    "#define __barrier_sync(id) __syncthreads()",
    "#endif",
]


def compatibility_block(unit: Unit, new_code: bytes) -> list[Edit]:
    """The same edit for every change in a file, so that it is made once however many are applied."""
    if _GUARD in unit.text or not re.search(rb"_sync\(|__syncwarp", new_code):
        return []
    newline = "\r\n" if "\r\n" in unit.text else "\n"
    first_code = len(unit.code) - len(unit.code.lstrip())
    includes = [
        m.end()
        for m in re.finditer(r"(?m)^#\s*include.*\n", unit.text[:first_code])
        if not unit.is_conditional(m.start(), 0)
    ]
    at = includes[-1] if includes else len(BOM) * unit.text.startswith(BOM)
    lines = ["", *_LINES] if includes else [*_LINES, ""]
    return [Edit(unit.path, at, at, "".join(line + newline for line in lines).encode())]
