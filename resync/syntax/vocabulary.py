"""The words of CUDA that resync knows."""

from __future__ import annotations

import re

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
    r"|_{0,2}(?:fabs|fmin|fmax|fma|fmod|r?sqrt|exp|exp2|expm1|log|log2|log10|log1p|pow|sin|cos|tan|tanh|floor|ceil|round|trunc|rint|erf)f?"
    r"|is(?:nan|inf|finite)|__(?:popc|ffs|clz|brev)(?:ll)?|__u?mul(?:24|hi|64hi)|__byte_perm|__funnelshift_\w+|__ldg|__fdividef"
    r"|__(?:float|double|half|u?int|u?ll|hiloint|longlong)(?:2|_as_)\w+|__[fd](?:add|mul|div|sub|maf?)_r[nzud]|__saturatef"
)

# Stands for a mask between two phases of a repair. It never reaches a file.
PENDING_MASK = "__resync_mask"

RESERVED = BARRIERS | {"__global__", "__device__", "__shared__", "__constant__", "threadIdx", "blockIdx", "blockDim"}

SYNCHRONIZES = re.compile(
    r"__sync(?:threads|warp)|__shfl|__ballot|__a(?:ny|ll)(?:_sync)?\s*\(|__activemask|__match_a|__reduce_\w+_sync|__uni_sync"
    r"|__barrier_sync|__threadfence|sync\s*\((?<!\wsync\()|shfl\.|vote\.|bar(?:rier)?\.(?:sync|red|cta|warp)|cub\s*::\s*Block"
)
SHARES = re.compile(r"__shared__|volatile\s(?!\s*\()")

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
