"""Finds what a build would have to define, or which device it would have to target, to take an `#if` arm.

A *switch* is a macro that is the build's to set: nothing in view defines it, or it only has a default under `#ifndef`.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, islice, product
from math import prod
from typing import NamedTuple

from resync.source import Flags
from resync.syntax.arms import Decided, arm_taken
from resync.syntax.files import OPENERS
from resync.syntax.lexing import TOKEN, integer
from resync.syntax.macros import Macro, define
from resync.syntax.predefined import initial_macros

IsSet = Callable[[str, Macro | None], bool]  # whether the project itself decides on a macro
Device = tuple[int, str]  # 90 and "a" for sm_90a
_DEVICES = [(90, "a"), (80, ""), (86, ""), (89, ""), (90, ""), (70, ""), (100, "a"), (100, ""), (120, "a"), (120, "")]
_DEVICES += [(72, ""), (87, ""), (103, "a"), (110, "a"), (121, "a")]
_OF_DEVICE = "__CUDA_ARCH"
# Names that belong to a compiler, a toolkit's version, another vendor's platform or the documentation's generator.
_NO_SWITCH = re.compile(
    r"defined|true|false|and|or|not|CUDA_VERSION|(.*_)?(HIP|ROCM|HCC|MUSA|AMD|DOXYGEN).*|[CR]DNA[\d_]*"
    r"|_+(CUDA(?!CC_DEBUG)(CC|_ARCH|RT|_API|BE)|CUDA__|NV|PGI|GNU|MSC|MSVC|INTEL|ICC|STDC|[a-z]).*"
    r"|_.*(EMU|OPENCL|SYCL|METAL|INTELLISENSE|PARSER|_IDE_).*"
)
# What other current toolkits, standards and host compilers define.
_OF_COMPILERS = {
    "__CUDACC_VER_MAJOR__": (12, 14),
    "__CUDACC_VER_MINOR__": (9,),
    **dict.fromkeys(("CUDART_VERSION", "CUDA_VERSION", "__CUDART_API_VERSION"), (12000, 12090, 14000)),
    "__cplusplus": (202002, 202302),
    "_MSC_VER": (1940,),
    "__CUDACC_RTC__": (1,),
    "__clang__": (1,),
}
_MOST_TRIES = 600


class Setting(NamedTuple):
    """What a build changes. A switch that has to stay as it is has no value."""

    switches: tuple[tuple[str, int | None], ...] = ()
    device: Device | None = None
    keeps_device: bool = False

    def merged(self, other: Setting) -> Setting | None:
        """None if no build can have both."""
        mine, devices = dict(self.switches), {each.device for each in (self, other) if each.device or each.keeps_device}
        if len(devices) > 1 or any(mine.get(name, value) != value for name, value in other.switches):
            return None
        switches = tuple((mine | dict(other.switches)).items())
        return Setting(switches, self.device or other.device, self.keeps_device or other.keeps_device)

    def on_top_of(self, earlier: Setting) -> Setting:
        kept = dict(earlier.switches)
        switches = tuple((name, kept.get(name) if value is None else value) for name, value in self.switches)
        device = self.device or earlier.device
        return Setting(tuple((kept | dict(switches)).items()), device, self.keeps_device or earlier.keeps_device)

    def applied_to(self, flags: Flags) -> Flags:
        """What the user has said wins."""
        given = {*flags.undefines, *(re.split("[=(]", each)[0] for each in flags.defines)}
        added = [f"{name}={value}" for name, value in self.switches if value is not None and name not in given]
        arch, suffix = self.device if self.device and not flags.arch else (flags.arch, flags.arch_suffix)
        return flags._replace(defines=(*flags.defines, *added), arch=arch, arch_suffix=suffix)


def crossed(settings: list[Setting], most: int) -> list[Setting] | None:
    """Every choice among their values, starting with the one that changes nothing. None if there are too many."""
    values = defaultdict[str, dict[int | None, None]](lambda: {None: None})
    for name, value in (switch for each in settings for switch in each.switches if switch[1] is not None):
        values[name][value] = None
    devices = dict.fromkeys((None, *(each.device for each in settings)))
    if len(devices) * prod(map(len, values.values())) > most:
        return None
    return [
        Setting(tuple(zip(values, chosen, strict=True)), device, len(devices) > 1)
        for device in devices
        for chosen in product(*values.values())
    ]


def can_be_built(group: Decided, arm: int) -> bool:
    """It does not stop the compiler, or belong to another platform."""
    start, end = (each.start for each in (*group.directives, group.directives[-1])[arm : arm + 2])
    inside = group.file.within(start, end)
    depths = accumulate((each.keyword in OPENERS) - (each.keyword == "endif") for each in inside)
    own = (each for each, depth in zip(inside, depths, strict=True) if not depth)
    is_foreign = any(each.keyword == "include" and "hip/" in each.rest for each in own)
    return not is_foreign and not any(each.keyword == "error" for each in inside[:1])


def setting_for(
    group: Decided, arm: int, flags: Flags, is_set: IsSet, above: int = 0, with_other_compiler: bool = False
) -> Setting | None:
    """The least change to a build with which an arm is taken. A device has to be newer than `above`."""
    switches = _switches(group, flags, is_set)
    switches += sorted(group.macros.keys() & _OF_COMPILERS) if with_other_compiler else ()
    devices = [each for each in _DEVICES if each[0] > above] if _is_by_device(group) and not flags.arch else []
    options = ([None, *(_OF_COMPILERS.get(name) or _values(group, name))] for name in switches)
    choices = product(*options, devices if above else [None, *devices])
    for *values, device in islice(choices, _MOST_TRIES if switches or devices else 0):
        setting = Setting(tuple(zip(switches, values, strict=True)), device, bool(devices))  # type: ignore[arg-type]
        if all(_taken(each, setting, flags) == (arm if each is group else each.taken) for each in _around(group)):
            kept = {name: None for each in _around(group) for name in _switches(each, flags, is_set)}
            is_bound = any(map(_is_by_device, _around(group)))
            return Setting(tuple((kept | dict(setting.switches)).items()), setting.device, is_bound)
    return None


def _around(group: Decided | None) -> Iterator[Decided]:
    while group:
        yield group
        group = group.outer


def _is_by_device(group: Decided) -> bool:
    return any(name.startswith(_OF_DEVICE) for name in group.macros)


def _switches(group: Decided, flags: Flags, is_set: IsSet) -> list[str]:
    free = (name for name, macro in group.macros.items() if not is_set(name, macro))
    return sorted(name for name in free if name not in flags.undefines and not _NO_SWITCH.fullmatch(name))


def _values(group: Decided, name: str) -> list[int]:
    """1 and 0, and whatever it is compared with or the next size to that."""
    tests = (each.rest for each in group.directives if not each.keyword.endswith("def"))
    texts = [each for each in tests if name in re.sub(r"defined\W*\w+", "", each)]
    if not texts and not any(name in macro.words for macro in group.macros.values() if macro):
        return [1]  # it is only asked whether it is defined
    bodies = (macro.body for other, macro in group.macros.items() if macro and macro.span and other != name)
    numbers = [
        number
        for text in ((*texts, *bodies) if texts else ())
        for token in TOKEN.finditer(text)
        if (number := integer(token[0]))
    ]
    return list(
        dict.fromkeys(
            [
                *(each for number in numbers for each in (number, 2 * number, number // 2)),
                1,
                0,
                *(number + 1 for number in numbers),
            ]
        )
    )


def _taken(group: Decided, setting: Setting, flags: Flags) -> int:
    macros: dict[str, Macro | None] = dict(group.macros)
    macros |= {name: define(f"{name} {value}") for name, value in setting.switches if value is not None}
    if setting.device:
        own: Mapping[str, Macro] = initial_macros(Setting(device=setting.device).applied_to(flags))
        macros |= {name: own.get(name) for name in (*macros, *own) if name.startswith(_OF_DEVICE)}
    return arm_taken(group.directives, {name: macro for name, macro in macros.items() if macro}, group.has_include)
