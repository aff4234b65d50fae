"""What still stops a file from building with the current toolkit, once its synchronization is repaired."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from resync.syntax.files import header_name
from resync.validate.extract.version import Version, place
from resync.validate.gpu.build import LEGACY_CALL
from resync.validate.outcomes import Place
from resync.validate.processes import run, scratch
from resync.validate.toolchain import COMPILE_LIMIT, nvcc

MISSING_HEADERS, TEXTURES, LEGACY, REMOVED, OTHER = CAUSES = (
    "missing headers",
    "texture and surface references",
    "legacy warp calls",
    "removed calls and names",
    "other errors",
)
MOST_ROUNDS = 40  # a missing header ends a compilation, so each costs one
_MISSING = re.compile(r"(?m)^(.+?):(\d+):\d+: fatal error: (.+): No such file")
_ERROR = re.compile(r"(?m)^(?:(.+?)(?:\((\d+)\)|:(\d+):\d+): error(?: #[\w-]+)?|ptxas .*; error +): (.*)")
_TEXTURE = re.compile(
    r'\b(?:texture|surface) is not a template|"(?:texture|surface)(?:Reference)?"'
    r'|cuda(?:Bind|Unbind)(?:Texture|Surface)|"(?:tex[123]D|surf[123]D|texCubemap)\w*"'
)
_UNDEFINED = re.compile(r'identifier "(\w+)" is undefined|(?:class|struct) "cuda\w+" has no member "(\w+)"')


class Blocker(NamedTuple):
    cause: str
    what: str  # a header, a name or a message
    place: Place


def blockers_in(version: Version) -> list[Blocker]:
    """Each missing header is left out in turn, so that the errors behind it show too."""
    missing: dict[str, Place] = {}
    with scratch() as folder:
        for _ in range(MOST_ROUNDS):
            file, flags = place(
                version,
                folder / "tree",
                lambda written: "" if header_name(written) in missing else f"#include {written}",
            )
            command: list[str | Path] = [
                nvcc(),
                "-x",
                "cu",
                *flags,
                f"-arch={version.target}",
                "-w",
                file,
                "-o",
                folder / "built",
            ]
            found = _MISSING.search(run([*command, "-E"], COMPILE_LIMIT, is_tool=True).errors)
            if not found or found[3] in missing:
                break
            missing[found[3]] = Place(found[1], int(found[2]))
        log = run([*command, "-cubin", "-Xcudafe=--error_limit=1000"], COMPILE_LIMIT, is_tool=True).errors
    headers = [Blocker(MISSING_HEADERS, name, where) for name, where in missing.items()]
    return [*headers, *_errors(log, Place(str(version.file), 1), str(folder))]


def _errors(log: str, top: Place, scratch_folder: str) -> Iterator[Blocker]:
    for file, line, other_line, message in _ERROR.findall(log):
        where = Place(file, int(line or other_line)) if file and not file.startswith(scratch_folder) else top
        name = "".join(undefined.groups("")) if (undefined := _UNDEFINED.search(message)) else ""
        if texture := _TEXTURE.search(message):
            yield Blocker(TEXTURES, name or texture[0].split()[0].strip('"'), where)
        elif LEGACY_CALL.fullmatch(name) or "without '.sync'" in message:
            yield Blocker(LEGACY, name or message, where)
        elif undefined and (undefined[2] or re.match(r"cuda[A-Z]|cu[A-Z]|CU_|__\w", name)):
            yield Blocker(REMOVED, name, where)
        else:
            yield Blocker(OTHER, message, where)
