// What makes code right that looks wrong, beside its faulty twin. Each program draws the findings named above it.

// a butterfly written out over the whole warp
__global__ void k(int* out) {
    int v = out[threadIdx.x / 4];
    v = max(v, __shfl_xor_sync(~0u, v, 4));
    v = max(v, __shfl_xor_sync(~0u, v, 16));
    v = max(v, __shfl_xor_sync(~0u, v, 8));
    if (v) __syncwarp();
}

// a butterfly that stops short
// finds: wrong-mask
__global__ void k(int* out) {
    int v = out[threadIdx.x / 4];
    v = max(v, __shfl_xor_sync(~0u, v, 4));
    v = max(v, __shfl_xor_sync(~0u, v, 8));
    if (v) __syncwarp();
}

// the launcher rounds the extent
__global__ void k(int* out, int n) { for (int i = threadIdx.x; i < n; i += blockDim.x) __syncthreads(); }
void run(int* out, int n) { k<<<1, 256>>>(out, (n + 255) / 256 * 256); }

// the launcher checks the extent
__global__ void k(int* out, int n) { for (int i = threadIdx.x; i < n; i += blockDim.x) __syncthreads(); }
void run(int* out, int n) { if (n % 256 != 0) return; k<<<1, 256>>>(out, n); }

// one launcher of two does not round
// finds: divergent-loop-barrier
__global__ void k(int* out, int n) { for (int i = threadIdx.x; i < n; i += blockDim.x) __syncthreads(); }
void run(int* out, int n) { k<<<1, 256>>>(out, 512); k<<<1, 256>>>(out, n); }

// a static assertion gives whole blocks
template <int N, int THREADS> __global__ void k(int* out) {
    static_assert(N % THREADS == 0, "whole blocks");
    for (int i = threadIdx.x; i < N; i += THREADS) __syncthreads();
}

// nothing gives whole blocks
// finds: divergent-loop-barrier
template <int N, int THREADS> __global__ void k(int* out) {
    for (int i = threadIdx.x; i < N; i += THREADS) __syncthreads();
}

// an inner bound is rounded down to whole warps
__global__ void k(int* out, int n) {
    for (int i = threadIdx.x % 32; i < n; i += 32) if (i < n / 32 * 32) __syncwarp();
}

// a flag that all threads share, in a word that they do not
__global__ void k(int* out, int n) {
    const int flags = (out[threadIdx.x] ? 4 : 0) | (n ? 8 : 0);
    if (flags & 8) __syncthreads();
}

// the flag of that word which they do not share
// finds: conditional-barrier
__global__ void k(int* out, int n) {
    const int flags = (out[threadIdx.x] ? 4 : 0) | (n ? 8 : 0);
    if (flags & 4) __syncthreads();
}

// a size that unseen code takes from an unseen type
__global__ void k(int* out) {
    auto mine = slice(out, threadIdx.x);
    for (int i = 0; i < size(mine); ++i) __syncthreads();
}

// updates under a lock
__global__ void k(int* out) {
    __shared__ int lock, total;
    while (atomicCAS(&lock, 0, 1) != 0) {}
    total += out[threadIdx.x];
    atomicExch(&lock, 0);
}

// data behind a polled flag
__global__ void k(int* out) {
    __shared__ volatile int flag, data;
    if (threadIdx.x == 0) { data = out[0]; __threadfence_block(); flag = 1; }
    if (threadIdx.x == 32) { while (!flag) {} out[1] = data; }
}

// a total replaces a share that went into it
__global__ void k(int* out) {
    __shared__ int shares[32];
    shares[threadIdx.x] = out[threadIdx.x];
    __syncthreads();
    int v = shares[threadIdx.x];
    for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d);
    shares[0] = v;
}

// a transposed read of a tile of unknown width
// finds: missing-barrier
__global__ void k(int* out, int width) {
    extern __shared__ int tile[];
    tile[threadIdx.y * width + threadIdx.x] = out[threadIdx.x];
    out[threadIdx.x] = tile[threadIdx.x * width + threadIdx.y];
}

// two buffers at an unknown distance
__global__ void k(int* out, int distance) {
    extern __shared__ int pool[];
    pool[127 - threadIdx.x + distance] = 1;
    __syncthreads();
    pool[threadIdx.x] = out[threadIdx.x];
    out[threadIdx.x] = pool[127 - threadIdx.x + distance];
}

// wide stores and narrow loads
// finds: missing-barrier
__global__ void k(const int4* in, int* out) {
    __shared__ int cells[512];
    ((int4*)cells)[threadIdx.x] = in[threadIdx.x];
    out[threadIdx.x] = cells[threadIdx.x];
}

// an elected lane hands a value to its warp
// finds: implicit-warp-sync
__global__ void k(int* out, int owner) {
    __shared__ int slots[4];
    if (threadIdx.x % 32 == owner) slots[threadIdx.x / 32] = out[threadIdx.x];
    out[threadIdx.x] = slots[threadIdx.x / 32];
}

// the elected thread reads its own store
__global__ void k(int* out, int owner) {
    __shared__ int slot;
    if (threadIdx.x == owner) slot = out[0];
    if (threadIdx.x == owner) out[1] = slot;
}

// lanes take turns at a cell of global memory
// finds: implicit-warp-sync
__global__ void k(const int* in, int* out) {
    const int cell = __shfl_xor_sync(~0u, in[threadIdx.x], 1);
    for (int turn = 0; turn < 32; ++turn) if (threadIdx.x % 32 == turn) out[cell] = 2 * out[cell] + 1;
}

// a warp's tree in volatile global memory
// finds: implicit-warp-sync
__global__ void k(int* out) {
    volatile int* cells = out + 64 * blockIdx.x;
    cells[threadIdx.x] += cells[threadIdx.x + 2];
    cells[threadIdx.x] += cells[threadIdx.x + 1];
}

// a sum over a block as wide as the data
// finds: inactive-lane-read
__global__ void k(int* out) {
    int v = out[threadIdx.x];
    for (int d = 16; d; d /= 2) v += __shfl_down_sync(~0u, v, d);
    out[threadIdx.x] = v;
}
void run(int* out, int n) { k<<<1, min(n, 512)>>>(out); }

// a sum over a block of half a warp that stays within it
__global__ void k(int* out) {
    int v = out[threadIdx.x];
    for (int d = 8; d; d /= 2) v += __shfl_down_sync(~0u, v, d);
    out[threadIdx.x] = v;
}
void run(int* out) { k<<<1, 16>>>(out); }

// a loop over volatile cells is no poll
// finds: implicit-warp-sync
__global__ void k(int* out) {
    __shared__ volatile int cells[32];
    int d = 16, sum = 0;
    cells[threadIdx.x] = out[threadIdx.x];
    while (d) { sum += cells[threadIdx.x ^ d]; d >>= 1; }
    out[threadIdx.x] = sum;
}

// A recursion that has no barrier, though a namesake does
struct Tile { __device__ static int Sum(int* p) { __syncthreads(); return *p; } };
struct Chain { __device__ static int Sum(int* p, int n) { return n ? *p + Sum(p + 1, n - 1) : 0; } };
__global__ void k(int* p) {
    if (threadIdx.x < 32) p[threadIdx.x + 64] = Chain::Sum(p, threadIdx.x);
    p[threadIdx.x + 128] = Tile::Sum(p);
}

// every warp scans the same table
__global__ void k(const int* sizes, int* out, int n) {
    int lane = threadIdx.x % 32, end = 0;
    for (int first = 0; __shfl_sync(~0u, end, 31) < n; first += 32) {
        int total = __shfl_sync(~0u, end, 31);
        end = sizes[first + lane];
        for (int step = 1; step < 32; step *= 2) {
            int below = __shfl_up_sync(~0u, end, step);
            if (lane >= step) end += below;
        }
        end += total;
        if (__popc(__ballot_sync(~0u, end < n)) > 3) __syncthreads();
    }
}

// each warp scans its own table
// finds: divergent-loop-barrier
__global__ void k(const int* sizes, int* out, int n) {
    int lane = threadIdx.x % 32, end = 0;
    for (int first = 0; __shfl_sync(~0u, end, 31) < n; first += 32) {
        int total = __shfl_sync(~0u, end, 31);
        end = sizes[first + threadIdx.x];
        for (int step = 1; step < 32; step *= 2) {
            int below = __shfl_up_sync(~0u, end, step);
            if (lane >= step) end += below;
        }
        end += total;
        if (__popc(__ballot_sync(~0u, end < n)) > 3) __syncthreads();
    }
}

// warps take turns at one warp's cells
// finds: implicit-warp-sync
template <int WARPS> __global__ void k(int* out) {
    __shared__ volatile int cells[32];
    int lane = threadIdx.x % 32, warp = WARPS == 1 ? 0 : threadIdx.x / 32;
    for (int turn = 0; turn < WARPS; ++turn) {
        __syncthreads();
        if (warp == turn) {
            cells[lane] = out[threadIdx.x];
            out[threadIdx.x] = cells[31 - lane];
        }
    }
}

// a warp that an unknown picks fills cells for the others
template <int OWNER> __global__ void k(int* out) {
    __shared__ int cells[32];
    if (threadIdx.x / 32 == OWNER) cells[threadIdx.x % 32] = out[threadIdx.x];
    __syncthreads();  // needed
    out[threadIdx.x] = cells[31 - threadIdx.x % 32];
}

// storage that is handed in, and indexed by the lane alone
// finds: implicit-warp-sync
__device__ int total(volatile int* cells, int v) {
    int lane = threadIdx.x % 32;
    cells[lane] = v;
    __syncthreads();
    v += cells[lane ^ 1];
    __syncthreads();
    cells[lane] = v;
    return cells[31];
}

// a common bit in flags with a long history
#define STEP(bit) if (flags & bit) flags |= in[bit] ? 2 * bit : 1;
#define STEPS STEP(1) STEP(2) STEP(4) STEP(8) STEP(1) STEP(2) STEP(4) STEP(8)
__global__ void k(const int* in, int mode) {
    int flags = mode ? 256 : 0;
    if (threadIdx.x < 5) flags |= 1;
    STEPS STEPS STEPS
    if (flags & 256) __syncwarp();
}

// a thread's own bit in flags with a long history
// finds: wrong-mask
#define STEP(bit) if (flags & bit) flags |= in[bit] ? 2 * bit : 1;
#define STEPS STEP(1) STEP(2) STEP(4) STEP(8) STEP(1) STEP(2) STEP(4) STEP(8)
__global__ void k(const int* in, int mode) {
    int flags = mode ? 256 : 0;
    if (threadIdx.x < 5) flags |= 1;
    STEPS STEPS STEPS
    if (flags & 2) __syncwarp();
}

// a common bit in flags that loops change in several arms
__global__ void k(const int* in, int mode) {
    int flags = mode ? 256 : 0;
    if (threadIdx.x < 5) flags |= 1;
    for (int i = 0; i < in[0]; ++i) if (in[threadIdx.x + i]) flags |= 2;
    if (in[1]) for (int i = 0; i < in[2]; ++i) if (in[threadIdx.x + i]) flags |= 4;
    if (flags & 256) __syncwarp();
}

// unseen code is given an object with one field for each thread
struct Walk { int tile, own; };
__global__ void k(int* out) {
    Walk walk = {(int)blockIdx.x, out[threadIdx.x]};
    if (is_wanted(walk)) __syncthreads();
}

// unseen code is given an object that is all the thread's own
// finds: conditional-barrier
struct Point { int x, y, z; };
__global__ void k(int* out) {
    Point point = {out[threadIdx.x], out[threadIdx.x + 1], 0};
    if (is_wanted(point)) __syncthreads();
}

// an ambiguous call that gives a total is met a second time
struct A { static __device__ int count(int v) { return __syncthreads_count(v); } };
struct B { static __device__ int count(int v) { return __syncthreads_or(v); } };
template <class T> __device__ int count_with(int v) { return T::count(v); }
template <class T> __global__ void k(int* out) {
    if (count_with<T>(out[threadIdx.x]) > 1) out[0] = 1;
    if (count_with<T>(out[threadIdx.x + 1]) > 1) __syncthreads();
}

// a search whose only way out agrees on the place
__global__ void k(const int* in, int n) {
    int at = threadIdx.x % 32;
    for (int round = 0; ; ++round, at += 32) {
        if (unsigned found = __ballot_sync(~0u, in[at])) {
            at = __shfl_sync(~0u, at, __ffs(found) - 1);
            break;
        }
    }
    if (at < n) __syncwarp();
}

// a search that may also give up
// finds: wrong-mask
__global__ void k(const int* in, int n) {
    int at = threadIdx.x % 32;
    for (int round = 0; round < n; ++round, at += 32) {
        if (unsigned found = __ballot_sync(~0u, in[at])) {
            at = __shfl_sync(~0u, at, __ffs(found) - 1);
            break;
        }
    }
    if (at < n) __syncwarp();
}

// a path for blocks of one warp, in a block of unknown size
// finds: implicit-warp-sync
template <int THREADS> __global__ void k(int* out) {
    __shared__ volatile int cells[32];
    if (THREADS == 32) {
        cells[threadIdx.x % 32] = out[threadIdx.x];
        out[threadIdx.x] = cells[31];
    }
}

// each warp scatters into a structure of its own
// finds: implicit-warp-sync
struct Row { int cells[32]; };
__global__ void k(int* out, const int* ranks) {
    __shared__ Row rows[8];
    Row& row = rows[threadIdx.x / 32];
    row.cells[ranks[threadIdx.x]] = out[threadIdx.x];
    out[threadIdx.x] = row.cells[threadIdx.x % 32];
}

// each warp scatters into a structure of its own, with a fence
// finds: implicit-warp-sync
struct Row { int cells[32]; };
template <int WARPS, bool PADDED> __global__ void k(int* out, const int* ranks) {
    __shared__ Row rows[WARPS];
    Row& row = rows[WARPS == 1 ? 0 : threadIdx.x / 32];
    int lane = threadIdx.x % 32;
    __syncthreads();
    row.cells[ranks[threadIdx.x]] = out[threadIdx.x];
    __threadfence_block();
    out[threadIdx.x] = row.cells[PADDED ? lane + lane / 8 : lane];
}

// a block's scan through volatile cells
__global__ void k(unsigned* out, unsigned size) {
    __shared__ volatile unsigned cells[512];
    unsigned at = 2 * threadIdx.x - (threadIdx.x & (size - 1));
    cells[at] = 0;
    at += size;
    cells[at] = out[threadIdx.x];
    for (unsigned step = 1; step < size; step <<= 1) {
        __syncthreads();
        unsigned sum = cells[at] + cells[at - step];
        __syncthreads();  // needed
        cells[at] = sum;
    }
    out[threadIdx.x] = cells[at];
}

// a functor whose launch is not followed may have a block of one row
struct Rows {
    __device__ void operator()(int* out, int rows) {
        for (int row = blockIdx.y * blockDim.y + threadIdx.y; row < rows; row += gridDim.y * blockDim.y) __syncthreads();
    }
};

// a functor that picks one row has several
// finds: conditional-barrier
struct Rows {
    __device__ void operator()(int* out) { if (threadIdx.y == 0) __syncthreads(); }
};

// a functor that a kernel is seen to run in several rows
// finds: divergent-loop-barrier
struct Rows {
    __device__ void operator()(int* out, int rows) {
        for (int row = blockIdx.y * blockDim.y + threadIdx.y; row < rows; row += gridDim.y * blockDim.y) __syncthreads();
    }
};
template <class Body> __global__ void k(int* out, int rows) { Body()(out, rows); }
void run(int* out, int rows) { k<Rows><<<1, dim3(32, 4)>>>(out, rows); }

// each warp refills a slice whose size is not in view
// finds: implicit-warp-sync
__global__ void k(int* data, int n) {
    __shared__ int slices[SLICE * 8];
    int* own = slices + SLICE * (threadIdx.x / 32);
    for (int round = 0; round < n; ++round) {
        own[threadIdx.x % 32] = data[round + threadIdx.x];
        __syncthreads();
        data[threadIdx.x] += own[0];
    }
}

// unseen code does not vouch that a tile of unknown width spans warps
__global__ void k(int* data, int n) {
    __shared__ int cells[256];
    for (int round = 0; round < n; ++round) {
        cells[threadIdx.x] = data[round + threadIdx.x];
        wait_for_tile();
        data[threadIdx.x] += cells[threadIdx.x - (threadIdx.x & (TILE - 1))];
    }
}

// a segment as wide as an argument says trusts lock step within one round
// finds: implicit-warp-sync
__global__ void k(int* data, int width, int n) {
    __shared__ volatile int cells[256];
    for (int round = 0; round < n; ++round) {
        __syncthreads();
        cells[threadIdx.x] = data[round + threadIdx.x];
        data[threadIdx.x] += cells[threadIdx.x - (threadIdx.x & (width - 1))];
    }
}

// rows of a fixed length in dynamic memory show how wide the block is
__global__ void k(float* data, int n) {
    extern __shared__ float rows[];
    for (int row = 0; row < n; ++row) rows[row * 64 + threadIdx.x] = data[row * 64 + threadIdx.x];
    for (int row = 0; row < n; ++row) data[threadIdx.x] += rows[row * 64 + threadIdx.x];
}

// a bound keeps each warp in its own row
__global__ void k(float* data, int width) {
    extern __shared__ float rows[];
    float* own = rows + (2 + threadIdx.y) * width / 4;
    for (int x = threadIdx.x * 4; x < width; x += 128) own[x / 4] = data[x];
    for (int x = threadIdx.x * 4; x < width; x += 128) data[x] = own[x / 4] + 1;
}
void launch(float* data, int width) { k<<<1, dim3(32, 8)>>>(data, width); }

// either of the two blocks that the host picks from has whole groups of four
__global__ void k(float* data) {
    for (int r = threadIdx.x; r < blockDim.z; r += 4) data[r] += __shfl_down_sync(0xffffffffu, data[r], 1, 4);
}
void launch(float* data, bool is_small) {
    const int threads = is_small ? 768 : 1024;
    k<<<1, dim3(4, 8, threads / 32)>>>(data);
}

// the step between rounds shows how many rows the block has
__global__ void k(float* data) {
    __shared__ float tile[64][32];
    for (int y = 0; y < 32; y += 8) tile[threadIdx.y + y][threadIdx.x] = data[y];
    for (int y = 0; y < 32; y += 8) data[y] += tile[threadIdx.y + y][threadIdx.x];
}
