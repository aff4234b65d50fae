"""Reading an nvcc or clang command line for what it says about the source."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from resync.project.options import ConfigError
from resync.project.shells import Shell

MAX_OPTIONS_FILE_DEPTH = 8
OLDEST_TARGET = 70

# Each spelling of an option that takes a value, with its kind.
VALUED = {
    **dict.fromkeys(["-I", "--include-path", "-isystem", "--system-include", "-iquote"], "include-dir"),
    **dict.fromkeys(["-D", "--define-macro"], "define"),
    **dict.fromkeys(["-U", "--undefine-macro"], "undefine"),
    **dict.fromkeys(["-include", "--pre-include"], "pre-include"),
    **dict.fromkeys(["-std", "--std"], "std"),
    **dict.fromkeys(["-arch", "--gpu-architecture", "-gencode", "--generate-code"], "arch"),
    **dict.fromkeys(["--cuda-gpu-arch", "--offload-arch"], "arch"),
    **dict.fromkeys(["-code", "--gpu-code"], "code"),
    **dict.fromkeys(["-Xcompiler", "--compiler-options"], "host"),
    **dict.fromkeys(["-optf", "--options-file"], "options-file"),
    # The value of these is an option for another program, and may look like one of the above.
    **dict.fromkeys(["-Xptxas", "--ptxas-options"], "forwarded"),
    **dict.fromkeys(["-Xlinker", "--linker-options", "-Xcudafe", "-Xfatbin", "-Xnvlink", "-Xclang"], "forwarded"),
}
JOINED = re.compile(r"(-[IDU]|-isystem|-iquote)(.+)", re.DOTALL)
LIST_SEPARATOR = re.compile(r'(?<!\\),(?=(?:[^"]*"[^"]*")*[^"]*$)(?![^(]*\))')


# The drafts of a standard go by other names.
STANDARDS = {"98": 3, "0x": 11, "1y": 14, "1z": 17, "2a": 20, "2b": 23, "2c": 26}


class Target(NamedTuple):
    arch: int
    suffix: str = ""


@dataclass
class CompilerFlags:
    include_dirs: list[Path] = field(default_factory=list)
    defines: list[str] = field(default_factory=list)
    undefines: list[str] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    forced_includes: list[str] = field(default_factory=list)
    standard: int | None = None
    others: list[str] = field(default_factory=list)


def parse_arch(text: str) -> Target | None:
    """Reads `sm_80`, `compute_80`, `8.0`, `80` or `sm_90a`."""
    match = re.fullmatch(r"(?:sm_?|compute_)?([1-9]\d?)\.?(\d)([af]?)", text)
    return Target(int(match[1] + match[2]), match[3]) if match else None


def current(targets: Sequence[Target]) -> list[Target]:
    """A legacy build names the devices that the code is being moved away from."""
    return [target for target in targets if target.arch >= OLDEST_TARGET]


def macro_name(define: str) -> str:
    return re.split(r"[=(]", define)[0]


def parse_flags(arguments: Sequence[str], shell: Shell) -> CompilerFlags:
    flags = CompilerFlags()
    real_targets: list[Target] = []
    for kind, option, value in _options(arguments, shell, depth=0):
        match kind:
            case "arch":
                # `__CUDA_ARCH__` follows the virtual architecture, whatever that is then assembled for.
                flags.targets += _targets(value.partition("code=")[0]) or _targets(value.partition("arch=")[2])
            case "code":
                real_targets += _targets(value)
            case "host":
                _take_host_flags(flags, value, shell)
            case "forwarded":
                flags.others.append(f"{option}={value}")
            case None:
                flags.others.append(option)
            case _:
                _take(flags, kind, value, shell)
    flags.targets = flags.targets or real_targets
    return flags


def _take(flags: CompilerFlags, kind: str, value: str, shell: Shell) -> None:
    match kind:
        case "include-dir":
            flags.include_dirs += map(shell.path, _items(value))
        case "define":
            flags.defines += _items(value)
        case "undefine":
            flags.undefines += _items(value)
            flags.defines = [define for define in flags.defines if macro_name(define) not in _items(value)]
        case "pre-include":
            # The compiler looks beside itself first, and then along the include path.
            names = [str(shell.path(n).resolve()) if shell.path(n).is_file() else shell.name(n) for n in _items(value)]
            flags.forced_includes += names
            flags.others += [f"--pre-include={name}" for name in names]
        case "std":
            flags.others.append("-std=" + value.replace("gnu++", "c++"))
            year = value.partition("++")[2]
            flags.standard = STANDARDS.get(year) or (int(year) if year.isdecimal() else flags.standard)


def _take_host_flags(flags: CompilerFlags, value: str, shell: Shell) -> None:
    """The host compiler preprocesses device code too."""
    words = [word for item in _items(value) for word in item.split()]
    for kind, option, inner in _options(words, shell, depth=0):
        if kind in ("include-dir", "define", "undefine", "pre-include"):
            _take(flags, kind, inner, shell)
        else:
            flags.others.append(f"-Xcompiler={option}={inner}" if inner else f"-Xcompiler={option}")


def _targets(text: str) -> list[Target]:
    return [Target(int(number), suffix) for number, suffix in re.findall(r"(?:sm|compute|lto)_(\d+)([af]?)", text)]


def _items(value: str) -> list[str]:
    """nvcc takes a list with commas wherever it takes one value."""
    return [item.replace("\\,", ",") for item in LIST_SEPARATOR.split(value) if item]


def _options(arguments: Sequence[str], shell: Shell, depth: int) -> Iterator[tuple[str | None, str, str]]:
    """The kind, spelling and value of each option, with options files read in place."""
    remaining = iter(arguments)
    for argument in remaining:
        option, equals, value = argument.partition("=")
        if argument.startswith("@"):
            option, value = "--options-file", argument[1:]
        elif option in VALUED:
            following = value if equals else next(remaining, None)
            if following is None:
                raise ConfigError(f"the compiler flag `{option}` needs a value")
            value = following
        elif joined := JOINED.fullmatch(argument):
            option, value = joined.groups()
        else:
            option, value = argument, ""
        if VALUED.get(option) == "options-file":
            for name in _items(value):
                yield from _options(_read_options_file(shell.path(name), shell, depth), shell, depth + 1)
        elif value or (option and option not in VALUED):  # an empty variable in a build leaves an empty word
            yield VALUED.get(option), option, value


def _read_options_file(path: Path, shell: Shell, depth: int) -> list[str]:
    if depth >= MAX_OPTIONS_FILE_DEPTH:
        raise ConfigError(f"{path}: options files nest more than {MAX_OPTIONS_FILE_DEPTH} deep")
    try:
        return shell.split(path.read_text(encoding="utf-8-sig", errors="surrogateescape"))
    except OSError as error:
        raise ConfigError(f"cannot read the compiler's options file {path}: {error.strerror}") from error
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from error
