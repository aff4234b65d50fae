"""What nvcc brings to a device pass: its macros and its headers."""

from __future__ import annotations

import re
from functools import lru_cache

from resync.source import Flags
from resync.syntax.macros import Macro, define

# Only cuda.h defines this, and nvcc does not include that by itself.
DRIVER_VERSION = "CUDA_VERSION 13000"

_TOOLKIT = [
    *("__CUDACC__ 1", "__NVCC__ 1", "__CUDACC_VER_MAJOR__ 13", "__CUDACC_VER_MINOR__ 0", "CUDART_VERSION 13000"),
    *("__CUDA_API_VER_MAJOR__ 13", "__CUDA_API_VER_MINOR__ 0", "__CUDART_API_VERSION 13000"),
    *("__NVCC_DIAG_PRAGMA_SUPPORT__ 1", "CUDA_DOUBLE_MATH_FUNCTIONS 1"),
    "__CUDA_ARCH_HAS_FEATURE__(_FEAT) __CUDA_ARCH_FEAT_##_FEAT",
]
_HOST = ["__GNUC__ 12", "__linux__ 1", "__unix__ 1", "__LP64__ 1", "__SIZEOF_POINTER__ 8", "__STDC__ 1"]
_STANDARDS = {3: 199711, 11: 201103, 14: 201402, 17: 201703, 20: 202002, 23: 202302}
_BUNDLED = re.compile(
    r"(cuda|cub|thrust|nv|cooperative_groups|crt|sys)/.+"
    r"|(cuda\w*|cooperative_groups|mma|device_\w+|vector_\w+|math_constants|sm_\d+_\w+)\.h(pp)?"
    r"|(assert|complex|ctype|errno|float|inttypes|limits|math|std[a-z]+|string|time|unistd)\.h"
    r"|[a-z_]+"  # the C++ library
)


def predefined(flags: Flags) -> list[str]:
    """Each as it would follow `#define`."""
    arch = flags.target * 10
    target = [f"__CUDA_ARCH__ {arch}", f"__CUDA_ARCH_LIST__ {arch}"]
    if flags.arch_suffix:
        target.append(f"__CUDA_ARCH_FAMILY_SPECIFIC__ {arch}")
    if flags.arch_suffix == "a":
        target += [f"__CUDA_ARCH_SPECIFIC__ {arch}", f"__CUDA_ARCH_FEAT_SM{flags.target}_ALL 1"]
    standard = _STANDARDS.get(flags.standard, max(_STANDARDS.values()))
    return [*target, f"__cplusplus {standard}L", *_TOOLKIT, *_HOST]


def comes_with_compiler(header: str) -> bool:
    return _BUNDLED.fullmatch(header) is not None


@lru_cache(maxsize=1024)
def initial_macros(flags: Flags) -> dict[str, Macro]:
    given = (text.replace("=", " ", 1) if "=" in text else f"{text} 1" for text in flags.defines)
    texts = (*predefined(flags), "__has_include __has_include", *given)
    return {macro.name: macro for macro in map(_given, texts) if macro and macro.name not in flags.undefines}


_given = lru_cache(maxsize=4096)(define)  # so that two builds share the macros that they agree on
