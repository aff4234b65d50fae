"""The functions and PTX instructions of CUDA and its libraries that resync understands, one row each.

A row says who must arrive, what is ordered, what is read or written, and how far threads agree on the result. Every
layer reads this table, so a new primitive is a new row. What has no row is unknown code.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple


class Arrival(Enum):
    """Who has to make the call together."""

    NOBODY = auto()
    CONVERGED = auto()  # whichever lanes happen to be together
    MASK = auto()  # the lanes of its first argument, or of an instruction's last operand
    WARP = auto()  # a whole warp, by a mask that is out of reach
    GROUP = auto()  # the cooperative group that is its object or first argument
    BLOCK = auto()  # at this same instruction
    BLOCK_ANYWHERE = auto()  # at any barrier of this kind
    COUNTED = auto()  # as many threads as its second operand says, at the barrier that its first names
    SOME = auto()  # threads that resync does not keep track of


class Result(Enum):
    """Where the result comes from, and so which threads agree on it."""

    ARGUMENTS = auto()
    AGREED = auto()  # the same in all who arrive
    SCAN = auto()  # its second argument gets the thread's own part, and a further one the total
    BALLOT = auto()
    ACTIVE_LANES = auto()
    FROM_LANE = auto()  # the data of the lane that an operand names
    FROM_BELOW = auto()
    FROM_ABOVE = auto()
    FROM_PARTNER = auto()
    OWN = auto()  # differs between threads
    TICKET = auto()  # differs in every thread
    LANE = auto()
    WARP_INDEX = auto()
    WARP_GROUP_INDEX = auto()
    MINIMUM = auto()
    MAXIMUM = auto()
    PRODUCT = auto()
    VECTOR = auto()
    POINTEE = auto()
    SAME_OBJECT = auto()
    SAME_ADDRESS = auto()  # in another address space
    CLAIM = auto()  # none, but its argument holds
    BLOCK_GROUP = auto()
    GRID_GROUP = auto()
    TILE = auto()
    SOME_GROUP = auto()
    RANK = auto()  # in a group
    SIZE = auto()
    TILE_INDEX = auto()
    THREAD_INDEX = auto()


class Memory(Enum):
    """What it does with what its arguments point or refer to. None of them keeps an address."""

    NONE = auto()
    READS = auto()
    WRITES = auto()
    ATOMIC = auto()
    FLAG = auto()  # atomic, and leaves the same behind in whatever order threads pass it one constant
    COPIES = auto()  # to its first argument, at some time before a wait for the copy
    COMMITS = auto()  # closes a group of the thread's copies
    AWAITS = auto()  # all but so many of the thread's latest groups
    FENCE = auto()
    OUTSIDE = auto()  # an effect that no thread sees, such as output


class Primitive(NamedTuple):
    name: str
    returns: str  # `T` is the type of the arguments that are `T`
    parameters: tuple[str, ...]  # "..." stands for any more
    arrives: Arrival = Arrival.NOBODY
    result: Result = Result.ARGUMENTS
    memory: Memory = Memory.NONE
    orders: bool = False  # the memory accesses of those who arrive
    library: str = ""  # its namespace, or "ptx"
    owner: str = ""  # how the names of the classes that have it as a member start
    successor: str = ""  # what to call instead of one that no longer compiles
    matrix_at: int | None = None  # the argument that points to a matrix: the first is stored to, and the second loaded

    @property
    def is_shuffle(self) -> bool:
        return self.result in (Result.FROM_LANE, Result.FROM_BELOW, Result.FROM_ABOVE, Result.FROM_PARTNER)

    @property
    def synchronizes(self) -> bool:
        return self.arrives is not Arrival.NOBODY or self.memory is Memory.FENCE

    @property
    def writes(self) -> bool:
        return self.memory not in (Memory.NONE, Memory.READS, Memory.FENCE, Memory.OUTSIDE)

    @property
    def may_lock(self) -> bool:
        return self.name.startswith(("atomicCAS", "atomicExch"))

    @property
    def names_thread(self) -> bool:
        return self.result in _OF_THREAD


_OF_THREAD = {Result.OWN, Result.TICKET, Result.LANE, Result.WARP_INDEX, Result.WARP_GROUP_INDEX, Result.RANK}
_OF_THREAD |= {Result.TILE_INDEX, Result.THREAD_INDEX}
A, R, M = Arrival, Result, Memory
GROUPS, CUB, PTX, LIBCU = "cooperative_groups", "cub", "ptx", "cuda"
PIPELINE = "pipeline"  # only one of a single thread has rows: any other orders threads in ways that are not followed
ANY_MEMBER = "*"
GROUP_TYPES = {"thread_block", "thread_group", "thread_block_tile", "coalesced_group", "grid_group", "cluster_group"}
STORAGE = "temp_storage"  # the field of a CUB collective that points to what it was constructed with


def _rows(names: str, signature: str = "void()", *facts: Any, **more: Any) -> Iterator[Primitive]:
    returns, _, listed = signature.removesuffix(")").partition("(")
    parameters = tuple(filter(None, listed.split(", ")))
    return (Primitive(name, returns, parameters, *facts, **more) for name in names.split())


def _with_legacy_form(name: str, returns: str, parameters: str, result: Result) -> Iterator[Primitive]:
    yield from _rows(name, f"{returns}({parameters})", A.CONVERGED, result, successor=f"{name}_sync")
    yield from _rows(f"{name}_sync", f"{returns}(unsigned, {parameters})", A.MASK, result)


def _with_legacy_opcode(family: str, mode: str, result: Result) -> Iterator[Primitive]:
    current = f"{family}.sync.{mode}"
    yield from _rows(f"{family}.{mode}", "void()", A.CONVERGED, result, library=PTX, successor=current)
    yield from _rows(current, "void()", A.MASK, result, library=PTX)


def _each(pattern: str, parts: str) -> str:
    return " ".join(pattern.replace("#", part) for part in parts.split())


def _atomics(names: str, result: Result, memory: Memory) -> Iterator[Primitive]:
    return _rows(_each("atomic# atomic#_block atomic#_system", names), "T(T*, ...)", A.NOBODY, result, memory)


_MATH = (
    "sqrt rsqrt cbrt rcbrt exp exp2 exp10 expm1 log log2 log10 log1p logb pow sin cos tan asin acos atan atan2 sinh "
    "cosh tanh asinh acosh atanh sinpi cospi erf erfc erfinv erfcinv erfcx normcdf normcdfinv lgamma tgamma floor ceil "
    "round trunc rint nearbyint fabs fmin fmax fdim fma fmod remainder hypot rhypot copysign ldexp scalbn nextafter"
)
_SCANS = "InclusiveSum ExclusiveSum InclusiveScan ExclusiveScan"
_ROUNDED = "#_rn #_rz #_ru #_rd"
_HALF_MATH = "add sub mul div fma neg abs min max"

_BARRIERS = [
    *_rows("__syncthreads", "void()", A.BLOCK, orders=True),
    *_rows("__syncthreads_count __syncthreads_and __syncthreads_or", "int(int)", A.BLOCK, R.AGREED, orders=True),
    *_rows("__barrier_sync", "void(unsigned)", A.BLOCK_ANYWHERE, orders=True),
    *_rows("__barrier_sync_count", "void(unsigned, unsigned)", A.COUNTED, orders=True),
    *_rows("__syncwarp", "void(unsigned)", A.MASK, orders=True),
    *_rows("__threadfence __threadfence_block __threadfence_system", memory=M.FENCE),
]
_WARP_CALLS = [
    *_with_legacy_form("__shfl", "T", "T, int, int", R.FROM_LANE),
    *_with_legacy_form("__shfl_up", "T", "T, unsigned, int", R.FROM_BELOW),
    *_with_legacy_form("__shfl_down", "T", "T, unsigned, int", R.FROM_ABOVE),
    *_with_legacy_form("__shfl_xor", "T", "T, int, int", R.FROM_PARTNER),
    *_with_legacy_form("__ballot", "unsigned", "int", R.BALLOT),
    *_with_legacy_form("__any", "int", "int", R.AGREED),
    *_with_legacy_form("__all", "int", "int", R.AGREED),
    *_rows("__uni_sync", "int(unsigned, int)", A.MASK, R.AGREED),
    *_rows(_each("__reduce_#_sync", "add min max and or xor"), "T(unsigned, T)", A.MASK, R.AGREED),
    *_rows("__match_any_sync", "unsigned(unsigned, T)", A.MASK, R.OWN),
    *_rows("__match_all_sync", "unsigned(unsigned, T, int*)", A.MASK, R.AGREED, M.WRITES),
    *_rows("__activemask", "unsigned()", A.CONVERGED, R.ACTIVE_LANES),
    *_rows("load_matrix_sync", "void(...)", A.WARP, R.OWN, M.WRITES, library="wmma", matrix_at=1),
    *_rows("store_matrix_sync", "void(...)", A.WARP, R.OWN, M.WRITES, library="wmma", matrix_at=0),
    *_rows("mma_sync", "void(...)", A.WARP, R.OWN, M.WRITES, library="wmma"),
    *_rows("fill_fragment", "void(...)", memory=M.WRITES, library="wmma"),
]
_GROUPS = [
    *_rows("this_thread_block", "thread_block()", result=R.BLOCK_GROUP, library=GROUPS),
    *_rows("this_grid", "grid_group()", result=R.GRID_GROUP, library=GROUPS),
    *_rows("this_cluster", "cluster_group()", result=R.GRID_GROUP, library=GROUPS),
    *_rows("coalesced_threads", "coalesced_group()", result=R.SOME_GROUP, library=GROUPS),
    *_rows("tiled_partition", "thread_block_tile(...)", result=R.TILE, library=GROUPS),
    *_rows("labeled_partition binary_partition", "coalesced_group(...)", A.GROUP, R.SOME_GROUP, library=GROUPS),
    *_rows("sync", "void(...)", A.GROUP, orders=True, library=GROUPS),
    *_rows("memcpy_async", "void(...)", memory=M.COPIES, library=GROUPS),
    *_rows("wait wait_prior", "void(...)", A.GROUP, memory=M.AWAITS, orders=True, library=GROUPS),
    *_rows("any all ballot", "unsigned(...)", A.GROUP, R.AGREED, library=GROUPS),
    *_rows("reduce", "T(..., T, ...)", A.GROUP, R.AGREED, library=GROUPS),
    *_rows("shfl", "T(..., T, ...)", A.GROUP, R.FROM_LANE, library=GROUPS),
    *_rows("shfl_up shfl_down shfl_xor", "T(..., T, ...)", A.GROUP, R.FROM_PARTNER, library=GROUPS),
    *_rows("inclusive_scan exclusive_scan", "T(..., T, ...)", A.GROUP, R.FROM_BELOW, library=GROUPS),
    *_rows("match_any match_all", "unsigned(...)", A.GROUP, R.FROM_PARTNER, M.WRITES, library=GROUPS),
    *_rows("thread_rank", "unsigned(...)", result=R.RANK, library=GROUPS),
    *_rows("size num_threads", "unsigned(...)", result=R.SIZE, library=GROUPS),
    *_rows("meta_group_rank", "unsigned(...)", result=R.TILE_INDEX, library=GROUPS),
    *_rows("meta_group_size block_rank num_blocks", "unsigned(...)", library=GROUPS),
    *_rows("thread_index", "dim3(...)", result=R.THREAD_INDEX, library=GROUPS),
    *_rows("group_index group_dim dim_threads", "dim3(...)", library=GROUPS),
]
_LIBRARIES = [
    *_rows(_SCANS, "void(...)", A.BLOCK, R.SCAN, M.WRITES, True, CUB, "BlockScan"),
    *_rows(_SCANS, "void(...)", A.WARP, R.SCAN, M.WRITES, False, CUB, "WarpScan"),
    *_rows("Broadcast", "T(..., T, ...)", A.WARP, R.AGREED, M.WRITES, False, CUB, "WarpScan"),
    *_rows(ANY_MEMBER, "T(..., T, ...)", A.BLOCK, R.ARGUMENTS, M.WRITES, True, CUB, "Block"),
    *_rows(ANY_MEMBER, "T(..., T, ...)", A.WARP, R.ARGUMENTS, M.WRITES, False, CUB, "Warp"),
    *_rows("make_pipeline", "pipeline()", library=LIBCU),
    *_rows("memcpy_async", "void(void*, ...)", memory=M.COPIES, library=LIBCU),
    *_rows("pipeline_consumer_wait_prior", "void(...)", memory=M.AWAITS, library=LIBCU),
    *_rows("producer_acquire consumer_release", "void(...)", library=LIBCU, owner=PIPELINE),
    *_rows("producer_commit", "void(...)", memory=M.COMMITS, library=LIBCU, owner=PIPELINE),
    *_rows("consumer_wait", "void(...)", memory=M.AWAITS, library=LIBCU, owner=PIPELINE),
    *_rows("LaneId", "unsigned()", result=R.LANE, library=CUB),
    *_rows("WarpId", "unsigned()", result=R.WARP_INDEX, library=CUB),
    *_rows("canonical_lane_idx", "int()", result=R.LANE, library="cutlass"),
    *_rows("canonical_warp_idx canonical_warp_idx_sync", "int()", result=R.WARP_INDEX, library="cutlass"),
    *_rows("canonical_warp_group_idx", "int()", result=R.WARP_GROUP_INDEX, library="cutlass"),
    *_rows("move forward", "T&(T&)", result=R.SAME_OBJECT, library="std"),
    *_rows("swap", "void(T&, T&)", memory=M.WRITES, library="std"),
    *_rows("min max lowest epsilon infinity quiet_NaN", "T(...)", library="std", owner="numeric_limits"),
]
_MEMORY = [
    *_atomics("Add Inc", R.TICKET, M.ATOMIC),
    *_atomics("Sub Dec Min Max And Xor CAS", R.OWN, M.ATOMIC),
    *_atomics("Exch Or", R.OWN, M.FLAG),
    *_rows("__ldg __ldcg __ldca __ldcs __ldlu __ldcv", "T(const T*)", A.NOBODY, R.POINTEE, M.READS),
    *_rows("__stcg __stcs __stwb __stwt", "void(T*, T)", memory=M.WRITES),
    *_rows("__pipeline_memcpy_async", "void(void*, ...)", memory=M.COPIES),
    *_rows("__pipeline_commit", memory=M.COMMITS),
    *_rows("__pipeline_wait_prior", "void(unsigned long)", memory=M.AWAITS),
    *_rows("__cvta_generic_to_shared", "unsigned long long(...)", result=R.SAME_ADDRESS),
    *_rows("memcpy memset", "void*(void*, ...)", memory=M.WRITES),
    *_rows("sincos sincosf __sincosf sincospi sincospif frexp frexpf modf modff", "T(T, ...)", memory=M.WRITES),
    *_rows("tex1Dfetch tex1D tex2D tex3D tex1DLayered tex2DLayered texCubemap tex2Dgather", "U(...)", memory=M.READS),
    *_rows(_each("surf#read", "1D 2D 3D"), "U(...)", memory=M.WRITES),
    *_rows(_each("surf#write", "1D 2D 3D"), "void(...)", memory=M.WRITES),
    *_rows("printf", "int(const char*, ...)", memory=M.OUTSIDE),
    *_rows("assert __builtin_assume", "void(...)", result=R.CLAIM, memory=M.OUTSIDE),
    *_rows("__trap __brkpt __nanosleep __builtin_unreachable", "void(...)", memory=M.OUTSIDE),
    *_rows("clock clock64", "long long()", A.NOBODY, R.OWN, M.OUTSIDE),
]
_ARITHMETIC = [
    *_rows("min umin llmin ullmin", "T(T, T)", result=R.MINIMUM),
    *_rows("max umax llmax ullmax", "T(T, T)", result=R.MAXIMUM),
    *_rows("__mul24", "int(int, int)", result=R.PRODUCT),
    *_rows("__umul24", "unsigned(unsigned, unsigned)", result=R.PRODUCT),
    *_rows("__lane_id", "unsigned()", result=R.LANE),
    *_rows("abs labs llabs __builtin_expect", "T(T, ...)"),
    *_rows(_MATH, "F(T, ...)"),
    *_rows(_each("#f", _MATH) + " __fdividef __saturatef fdividef", "float(...)"),
    *_rows(_each("__#f", "exp exp10 log log2 log10 pow sin cos tan"), "float(...)"),
    *_rows(_each(_ROUNDED, "__fadd __fsub __fmul __fdiv __fmaf __frcp __fsqrt __frsqrt"), "float(...)"),
    *_rows(_each(_ROUNDED, "__int2float __uint2float __ll2float __ull2float __double2float"), "float(...)"),
    *_rows(_each(_ROUNDED, "__dadd __dsub __dmul __ddiv __fma __drcp __dsqrt __int2double __ll2double"), "double(...)"),
    *_rows(_each(_ROUNDED, "__float2int __double2int __half2int"), "int(...)"),
    *_rows(_each(_ROUNDED, "__float2uint __double2uint"), "unsigned(...)"),
    *_rows(_each(_ROUNDED, "__float2ll __double2ll") + " __double_as_longlong __mul64hi llround", "long long(...)"),
    *_rows("__int_as_float __uint_as_float __half2float __low2float __high2float __bfloat162float", "float(...)"),
    *_rows("__longlong_as_double __hiloint2double", "double(...)"),
    *_rows("__popc __popcll __ffs __ffsll __clz __clzll __mulhi __sad __hadd __dp4a lroundf lrintf", "int(...)"),
    *_rows("__float_as_int __double2loint __double2hiint signbit", "int(...)"),
    *_rows("__brev __umulhi __usad __byte_perm __fns __float_as_uint", "unsigned(...)"),
    *_rows(_each("__funnelshift_#", "l lc r rc"), "unsigned(...)"),
    *_rows(_each("__v#2 __v#4", "add sub addss subss addus subus cmpeq cmpne mins maxs minu maxu"), "unsigned(...)"),
    *_rows("__brevll __umul64hi", "unsigned long long(...)"),
    *_rows("isnan isinf isfinite " + _each("__h#", "eq ne lt le gt ge isnan isinf"), "bool(...)"),
    *_rows(_each("__h# __h#2", _HALF_MATH).replace("__hadd ", "") + " hexp h2exp hlog hsqrt hrcp", "T(T, ...)"),
    *_rows("__float2half __float2half_rn __low2half __high2half __int2half_rn __ushort_as_half", "half(...)"),
    *_rows("__float2half2_rn __floats2half2_rn __float22half2_rn __half2half2 __halves2half2", "half2(...)"),
    *_rows("make_half2 __low2half2 __high2half2", "half2(...)"),
    *_rows("__half22float2 __bfloat1622float2", "float2(...)"),
    *_rows("__float2bfloat16 __float2bfloat16_rn", "nv_bfloat16(...)"),
    *(
        Primitive(f"make_{element}{count}", f"{element}{count}", ("...",), result=R.VECTOR)
        for element in [*_each("# u#", "char short int long longlong").split(), "float", "double"]
        for count in (1, 2, 3, 4)
    ),
]
_INSTRUCTIONS = [
    *_rows("bar.sync bar.cta.sync barrier.sync.aligned", "void()", A.BLOCK, orders=True, library=PTX),
    *_rows("barrier.sync barrier.cta.sync", "void()", A.BLOCK_ANYWHERE, orders=True, library=PTX),
    *_rows(_each("#.arrive #.cta.arrive", "bar barrier"), "void()", A.COUNTED, library=PTX),
    *_rows(_each("#.red #.cta.red", "bar barrier"), "void()", A.SOME, R.AGREED, library=PTX),
    *_rows("bar barrier mbarrier cp.async.mbarrier cp.async.bulk.wait_group", "void()", A.SOME, library=PTX),
    *_rows("cp.async.ca cp.async.cg", memory=M.COPIES, library=PTX),
    *_rows("cp.async.commit_group", memory=M.COMMITS, library=PTX),
    *_rows("cp.async.wait_group cp.async.wait_all", memory=M.AWAITS, library=PTX),
    *_rows("redux.sync match.all.sync", "void()", A.MASK, R.AGREED, library=PTX),
    *_rows("match.any.sync elect.sync", "void()", A.MASK, R.OWN, library=PTX),
    *_rows("wmma stmatrix", "void()", A.WARP, R.OWN, M.WRITES, library=PTX),
    *_rows("bar.warp.sync", "void()", A.MASK, orders=True, library=PTX),
    *_with_legacy_opcode("shfl", "idx", R.FROM_LANE),
    *_with_legacy_opcode("shfl", "up", R.FROM_BELOW),
    *_with_legacy_opcode("shfl", "down", R.FROM_ABOVE),
    *_with_legacy_opcode("shfl", "bfly", R.FROM_PARTNER),
    *_with_legacy_opcode("vote", "ballot", R.BALLOT),
    *(row for mode in ("all", "any", "uni") for row in _with_legacy_opcode("vote", mode, R.AGREED)),
    *_rows("activemask", "void()", A.CONVERGED, R.ACTIVE_LANES, library=PTX),
    *_rows("mma.sync ldmatrix movmatrix", "void()", A.WARP, R.OWN, library=PTX),
    *_rows("membar fence", memory=M.FENCE, library=PTX),
    *_rows("atom", "void()", A.NOBODY, R.OWN, M.WRITES, library=PTX),
    *_rows("ld ldu tex prefetch", memory=M.READS, library=PTX),
    *_rows("st red cp.async", memory=M.WRITES, library=PTX),
    *_rows("mov cvt cvta add addc sub subc mul mul24 mad madc mad24 fma div rem abs neg min max sad", library=PTX),
    *_rows("and or xor not cnot lop3 shl shr shf prmt bfe bfi bfind brev popc clz fns", library=PTX),
    *_rows("set setp selp slct rcp sqrt rsqrt sin cos lg2 ex2 tanh dp4a dp2a", library=PTX),
    *_rows(_each("v# v#2 v#4", "add sub absdiff min max set") + " vshl vshr vmad", library=PTX),
]

PRIMITIVES = (*_BARRIERS, *_WARP_CALLS, *_GROUPS, *_LIBRARIES, *_MEMORY, *_ARITHMETIC, *_INSTRUCTIONS)
FUNCTIONS = {(row.library, row.name): row for row in PRIMITIVES if not row.owner}
MEMBERS = [row for row in PRIMITIVES if row.owner]
LEGACY = frozenset(row.name for row in _WARP_CALLS if row.successor)
MASKED = frozenset(row.name for row in PRIMITIVES if row.arrives is A.MASK and not row.library)
BARRIERS = frozenset(row.name for row in _BARRIERS if row.arrives is A.BLOCK)

# CUB's block-wide classes that wait only for these algorithms, whose names end so.
WAIT_ONLY_IF_GIVEN = {"BlockLoad": ("TRANSPOSE", "TIMESLICED"), "BlockStore": ("TRANSPOSE", "TIMESLICED")}
# Which template argument of CUB's warp-wide classes says how many lanes they span.
LOGICAL_WARP_AT = {"WarpReduce": 1, "WarpScan": 1, "WarpExchange": 2, "WarpMergeSort": 2, "WarpLoad": 3, "WarpStore": 3}
