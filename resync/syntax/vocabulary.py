"""The words of CUDA that resync knows."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property

from resync.syntax.primitives import ANY_MEMBER, BARRIERS, MEMBERS, PRIMITIVES, PTX, Arrival, Primitive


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
SPELLED_OUT = {
    "and": "&&",
    "or": "||",
    "not": "!",
    "xor": "^",
    "bitand": "&",
    "bitor": "|",
    "not_eq": "!=",
    "compl": "~",
}
SPELLED_OUT |= {"and_eq": "&=", "or_eq": "|=", "xor_eq": "^="}
ATTRIBUTES = frozenset(
    {"__launch_bounds__", "__attribute__", "__align__", "alignas", "__declspec", "__cluster_dims__", "__maxnreg__"}
    | {"_Pragma", "__pragma"}
)

# Stands for a mask between two phases of a repair. It never reaches a file.
PENDING_MASK = "__resync_mask"
MASK_BOX = "uint1"  # holds the mask of a helper for which a number could select a longer overload

ANY_NUMBER = "__resync_any_"  # starts the name of a constant that may have any value
COMMUTING = ("atomicAdd", "atomicSub", "atomicMin", "atomicMax", "atomicAnd", "atomicOr", "atomicXor")
WARP_SIZE = 32
ONLY_CONFIGURES = ("cudaFunc", "cudaOccupancy")  # how the calls start that take a kernel and do not launch it
THREAD_VECTORS = frozenset({"threadIdx", "blockIdx", "blockDim", "gridDim"})
RESERVED = BARRIERS | {"__global__", "__device__", "__shared__", "__constant__", "threadIdx", "blockIdx", "blockDim"}


def _cue(rows: Iterable[Primitive]) -> Cue:
    """Where one of these may be used. Of a cooperative group's members, only its barrier is told by its name."""
    rows = list(rows)
    builtins = "|".join(row.name[2:] for row in rows if not row.library)
    opcodes = dict.fromkeys(row.name.partition(".")[0] for row in rows if row.library == PTX and _needs_company(row))
    barriers = [row.name for row in rows if row.arrives is Arrival.GROUP and row.orders and not row.writes]
    barriers += [row.name for row in rows if row.library == "wmma"]
    classes = [row for row in rows if row in MEMBERS and row.name == ANY_MEMBER]
    return Cue(
        rf"__(?:{builtins})\b",
        *(rf"{opcode}(?<!\w{opcode})\.(?:{_modes(opcode, rows)})\b" for opcode in opcodes),
        *(rf"{name}(?<!\w{name})\s*\(" for name in barriers),
        *(rf"{row.library}\s*::\s*{row.owner}" for row in classes),
    )


def _needs_company(row: Primitive) -> bool:
    return "." in row.name and row.arrives not in (Arrival.NOBODY, Arrival.WARP, Arrival.COUNTED, Arrival.SOME)


def _modes(opcode: str, rows: list[Primitive]) -> str:
    return "|".join(dict.fromkeys(row.name.split(".")[1] for row in rows if row.name.startswith(f"{opcode}.")))


_WAITING = (Arrival.BLOCK, Arrival.BLOCK_ANYWHERE, Arrival.GROUP)
SYNCHRONIZES = Cue(
    *_cue(row for row in PRIMITIVES if row.synchronizes).written,
    "tiled_partition",
    "thread_block_tile",
    r"::\s*wait(?:_prior\b|(?<=cg::wait)|(?<=groups::wait))",
)
WAITS_FOR_BLOCK = _cue(row for row in PRIMITIVES if row.arrives in _WAITING)
CALLS_WITH_WARP = _cue(row for row in PRIMITIVES if row.arrives in (Arrival.CONVERGED, Arrival.MASK))
IS_LEGACY = _cue(row for row in PRIMITIVES if row.successor)
SHARES = Cue("__shared__", r"volatile\s(?!\s*\()")
TESTS_BITS = Cue(r"&(?<!&&)\s*\w+\s*[=!]=")
ON_DEVICE = Cue("__device__")
LAUNCHES = Cue("<<<")
DEVICE_CODE = Cue("__(?:global|device|shared)__", "threadIdx", "<<<")
USES_ROWS = Cue(r"threadIdx\s*+(?!\.\s*x)", r"%tid\.[yz]")
NAMES_ROWS = Cue(r"threadIdx\s*+\.\s*y")
NAMES_AN_AXIS = Cue(r"\.\s*+[yz]\b", r"->\s*+[yz]\b", r"\]\s*+=\s*+threadIdx")
USES_LAYERS = Cue(r"threadIdx\s*+(?!\.\s*[xy])", r"%tid\.z")
USES_THREAD = Cue("thread(?:Idx|_rank)", "%(?:laneid|warpid|tid|lanemask)")
