"""Turns an extracted kernel into C++ that a host compiler takes."""

from __future__ import annotations

import re
from pathlib import Path

from resync.validate.extract import Extract
from resync.validate.inline_ptx import translate_asm
from resync.validate.launch import Launch
from resync.validate.toolchain import RUNTIME

DYNAMIC_SHARED = re.compile(
    r"\b(?:extern\s+(?P<before>(?:(?:volatile|__align__\s*\([^;]*?\))\s*)*)(?:__device__\s+)?__shared__"
    r"|(?P<first>volatile\s+)?__shared__\s+extern)\b"
    r"(?P<type>[^;]*?)(?P<name>\w+)\s*(?P<bounds>\[\s*\](?:\s*\[[^\]]*\])*)"
)
ENDLESS_WHILE = re.compile(r"\b(while\s*\(\s*)(?:true|1)(?=\s*\))")
ENDLESS_FOR = re.compile(r"\b(for\s*\([^;]*;\s*)(?=;\s*\))")
LIBRARY_HEADERS = ("algorithm", "array", "cmath", "cstddef", "cstdint", "functional", "limits", "utility")


def host_source(extract: Extract, launch: Launch) -> str:
    headers: list[str | Path] = [RUNTIME / "builtins.h", RUNTIME / "floats.h", RUNTIME / "signature.h"]
    if "cooperative_groups" in extract.vocabulary:
        headers.append(RUNTIME / "groups.h")
    if "std" in extract.vocabulary:
        headers += LIBRARY_HEADERS
    text = DYNAMIC_SHARED.sub(_bound_to_dynamic_shared, translate_asm(extract.text))
    for endless in (ENDLESS_WHILE, ENDLESS_FOR):
        text = endless.sub(r"\1simt::always", text)
    addresses = "".join(f"(void*)&{name}, " for name in launch.globals)
    return "".join(
        [
            *(f'#include "{header}"\n' for header in headers),
            text,
            extract.signature(launch, ""),
            f"void* const simt::globals[] = {{{addresses}nullptr}};\n",
            f"void simt::launch(void** values) {{ resync_signature::call(&{extract.expression(launch)}, values); }}\n",
        ]
    )


def _bound_to_dynamic_shared(declaration: re.Match[str]) -> str:
    qualifiers = (declaration["before"] or "") + (declaration["first"] or "")
    bound = f"(&{declaration['name']}){declaration['bounds']} = simt::DynamicShared()"
    return f"static {qualifiers}{declaration['type']}{bound}"
