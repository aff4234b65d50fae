"""Reading an nvcc or clang command line for what it says about the source."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from resync.project.options import ConfigError

MAX_OPTIONS_FILE_DEPTH = 8

# Each spelling of an option that takes a value, with its kind.
VALUED = {
    **dict.fromkeys(["-I", "--include-path", "-isystem", "--system-include", "-iquote"], "include-dir"),
    **dict.fromkeys(["-D", "--define-macro"], "define"),
    **dict.fromkeys(["-U", "--undefine-macro"], "undefine"),
    **dict.fromkeys(["-include", "--pre-include"], "pre-include"),
    **dict.fromkeys(["-std", "--std"], "std"),
    **dict.fromkeys(["-arch", "--gpu-architecture", "-gencode", "--generate-code"], "arch"),
    **dict.fromkeys(["--cuda-gpu-arch", "--offload-arch", "-code", "--gpu-code"], "arch"),
    **dict.fromkeys(["-optf", "--options-file"], "options-file"),
    # The value of these is an option for another program, and may look like one of the above.
    **dict.fromkeys(["-Xcompiler", "--compiler-options", "-Xptxas", "--ptxas-options"], "forwarded"),
    **dict.fromkeys(["-Xlinker", "--linker-options", "-Xcudafe", "-Xfatbin", "-Xnvlink", "-Xclang"], "forwarded"),
}
JOINED = re.compile(r"(-[IDU]|-isystem|-iquote)(.+)", re.DOTALL)
LIST_SEPARATOR = re.compile(r'(?<!\\),(?=(?:[^"]*"[^"]*")*[^"]*$)(?![^(]*\))')


@dataclass
class CompilerFlags:
    include_dirs: list[Path] = field(default_factory=list)
    defines: list[str] = field(default_factory=list)
    undefines: list[str] = field(default_factory=list)
    arch: int | None = None  # the newest that is named
    others: list[str] = field(default_factory=list)


def parse_arch(text: str) -> int | None:
    """80 for `sm_80`, `compute_80`, `8.0` or `80`."""
    match = re.fullmatch(r"(?:sm_?|compute_)?([1-9]\d?)\.?(\d)[af]?", text)
    return int(match[1] + match[2]) if match else None


def macro_name(define: str) -> str:
    return re.split(r"[=(]", define)[0]


def parse_flags(arguments: Sequence[str], directory: Path) -> CompilerFlags:
    flags = CompilerFlags()
    for kind, option, value in _options(arguments, directory, depth=0):
        match kind:
            case "include-dir":
                flags.include_dirs += [directory / folder for folder in _items(value)]
            case "define":
                flags.defines += _items(value)
            case "undefine":
                flags.undefines += _items(value)
                flags.defines = [define for define in flags.defines if macro_name(define) not in _items(value)]
            case "pre-include":
                # The compiler looks beside itself first, and then along the include path.
                found = (directory / value).is_file()
                flags.others.append(f"--pre-include={directory / value if found else value}")
            case "std":
                flags.others.append("-std=" + value.replace("gnu++", "c++"))
            case "arch":
                named = map(int, re.findall(r"(?:sm|compute)_(\d+)", value))
                flags.arch = max([flags.arch or 0, *named]) or None
            case "forwarded":
                flags.others.append(f"{option}={value}")
            case _:
                flags.others.append(option)
    return flags


def _items(value: str) -> list[str]:
    """nvcc takes a list with commas wherever it takes one value."""
    return [item.replace("\\,", ",") for item in LIST_SEPARATOR.split(value) if item]


def _options(arguments: Sequence[str], directory: Path, depth: int) -> Iterator[tuple[str | None, str, str]]:
    """The kind, spelling and value of each option, with options files read in place."""
    remaining = iter(arguments)
    for argument in remaining:
        option, equals, value = argument.partition("=")
        if argument.startswith("@"):
            option, value = "--options-file", argument[1:]
        elif option in VALUED:
            value = value if equals else next(remaining, "")
            if not value:
                raise ConfigError(f"the compiler flag `{option}` needs a value")
        elif joined := JOINED.fullmatch(argument):
            option, value = joined.groups()
        else:
            option, value = argument, ""
        if VALUED.get(option) == "options-file":
            for name in _items(value):
                yield from _options(_read_options_file(directory / name, depth), directory, depth + 1)
        else:
            yield VALUED.get(option), option, value


def _read_options_file(path: Path, depth: int) -> list[str]:
    if depth >= MAX_OPTIONS_FILE_DEPTH:
        raise ConfigError(f"{path}: options files nest more than {MAX_OPTIONS_FILE_DEPTH} deep")
    try:
        return shlex.split(path.read_text(encoding="utf-8-sig", errors="surrogateescape"))
    except OSError as error:
        raise ConfigError(f"cannot read the compiler's options file {path}: {error.strerror}") from error
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from error
