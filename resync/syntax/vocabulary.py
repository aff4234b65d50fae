"""The words of CUDA that resync knows."""

from __future__ import annotations

import re
from functools import cached_property


class Cue:
    """Signs of something in a text. One search for each fixed prefix is far quicker than one for all at once."""

    def __init__(self, *patterns: str) -> None:
        self.written = patterns

    @cached_property
    def patterns(self) -> list[re.Pattern[str]]:
        return [re.compile(pattern) for pattern in self.written]

    def search(self, text: str) -> bool:
        return any(pattern.search(text) for pattern in self.patterns)

    def spans(self, text: str) -> list[tuple[int, int]]:
        return [match.span() for pattern in self.patterns for match in pattern.finditer(text)]


CONTROL_WORDS = frozenset({"if", "else", "for", "while", "do", "switch", "return", "break", "continue", "goto"})
ATTRIBUTES = frozenset(
    {"__launch_bounds__", "__attribute__", "__align__", "alignas", "__declspec", "__cluster_dims__", "__maxnreg__"}
    | {"_Pragma", "__pragma"}
)

BARRIERS = frozenset({"__syncthreads", "__syncthreads_count", "__syncthreads_and", "__syncthreads_or"})
UNALIGNED_BARRIERS = frozenset({"__barrier_sync", "__barrier_sync_count"})
LEGACY = frozenset({"__shfl", "__shfl_up", "__shfl_down", "__shfl_xor", "__ballot", "__any", "__all"})
_REDUCTIONS = {f"__reduce_{name}_sync" for name in ("add", "min", "max", "and", "or", "xor")}
MASKED = frozenset(
    {f"{name}_sync" for name in LEGACY}
    | _REDUCTIONS
    | {"__syncwarp", "__uni_sync", "__match_any_sync", "__match_all_sync"}
)
FENCES = frozenset({"__threadfence", "__threadfence_block", "__threadfence_system"})

# Functions whose result depends on their arguments alone.
PURE = re.compile(
    r"u?(?:ll)?(?:min|max)|l{0,2}abs|make_(?:u?(?:char|short|int|long|longlong)|float|double|half)\d"
    r"|_{0,2}(?:fabs|fmin|fmax|fma|fmod|r?sqrt|exp|exp2|expm1|log|log2|log10|log1p|pow|sin|cos|tan|tanh"
    r"|floor|ceil|round|trunc|rint|erf)f?"
    r"|is(?:nan|inf|finite)|__(?:popc|ffs|clz|brev)(?:ll)?|__u?mul(?:24|hi|64hi)|__byte_perm|__funnelshift_\w+|__ldg"
    r"|__(?:float|double|half|u?int|u?ll|hiloint|longlong)(?:2|_as_)\w+|__[fd](?:add|mul|div|sub|maf?)_r[nzud]"
    r"|__fdividef|__saturatef"
)

# Stands for a mask between two phases of a repair. It never reaches a file.
PENDING_MASK = "__resync_mask"

THREAD_VECTORS = frozenset({"threadIdx", "blockIdx", "blockDim", "gridDim"})
RESERVED = BARRIERS | {"__global__", "__device__", "__shared__", "__constant__", "threadIdx", "blockIdx", "blockDim"}

SYNCHRONIZES = Cue(
    r"__(?:sync(?:threads|warp)|shfl|ballot|a(?:ny|ll)(?:_sync)?\s*\(|activemask|match_a|reduce_\w{2,3}_sync|uni_sync"
    r"|barrier_sync|threadfence)",
    r"sync(?<!\wsync)\s*\(",
    r"shfl\.",
    r"vote\.",
    r"bar(?:rier)?\.(?:sync|red|cta|warp)",
    r"cub\s*::\s*Block",
)
SHARES = Cue("__shared__", r"volatile\s(?!\s*\()")
TESTS_BITS = Cue(r"&(?<!&&)\s*\w+\s*[=!]=")
DEVICE_CODE = Cue("__(?:global|device|shared)__", "threadIdx", "<<<")
USES_ROWS = Cue(r"threadIdx\s*+(?!\.\s*x)", r"%tid\.[yz]")
USES_LAYERS = Cue(r"threadIdx\s*+(?!\.\s*[xy])", r"%tid\.z")
WAITS_FOR_BLOCK = Cue("__syncthreads")
USES_THREAD = Cue("thread(?:Idx|_rank)", "%(?:laneid|warpid|tid|lanemask)")

FLOATING = {"float", "double", "half", "__half"}
SCALAR_BYTES = {"bool": 1, "char": 1, "short": 2, "int": 4, "unsigned": 4, "signed": 4, "long": 8, "float": 4}
SCALAR_BYTES |= {"double": 8, "size_t": 8, "ptrdiff_t": 8, "uintptr_t": 8, "half": 2, "__half": 2, "longlong": 8}
SCALAR_BYTES |= {"uint": 4, "uchar": 1, "ushort": 2, "ulong": 8, "ulonglong": 8}
SCALAR_BYTES |= {f"{sign}int{bits}_t": bits // 8 for sign in ("", "u") for bits in (8, 16, 32, 64)}
VECTOR_BYTES = {f"{name}{count}": size * count for name, size in SCALAR_BYTES.items() for count in (1, 2, 3, 4)}
VECTOR_BYTES["dim3"] = 12


def predefined(arch: int) -> list[str]:
    """What a current nvcc and its headers define in a device pass."""
    versions = [f"{name} 13000" for name in ("CUDA_VERSION", "CUDART_VERSION", "__CUDART_API_VERSION")]
    compiler = [
        "__CUDACC__ 1",
        "__NVCC__ 1",
        "__CUDACC_VER_MAJOR__ 13",
        "__CUDACC_VER_MINOR__ 0",
        "__cplusplus 201703L",
    ]
    return [f"__CUDA_ARCH__ {arch * 10}", "__GNUC__ 12", "__linux__ 1", "__LP64__ 1", *versions, *compiler]
