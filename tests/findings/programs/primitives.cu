// Named barriers, groups, copies and libraries. Each program draws the findings named above it, and no others.

// a counted barrier that its threads all reach
__global__ void k(int* out) {
    __shared__ int cells[64];
    if (threadIdx.x < 64) {
        cells[threadIdx.x] = out[threadIdx.x];
        asm volatile("bar.sync 2, 64;");
        out[threadIdx.x] = cells[63 - threadIdx.x];
    }
}

// a counted barrier that waits for too many
// finds: conditional-barrier
__global__ void k(int* out) { if (threadIdx.x < 64) __barrier_sync_count(2, 96); }

// a barrier at which the other warps only arrive
__global__ void k(int* out) {
    if (threadIdx.x < 64) asm volatile("bar.sync 3, 128;");
    else asm volatile("bar.arrive 3, 128;");
}

// one named barrier from two arms
__global__ void k(int* out) {
    if (threadIdx.x < 64) asm volatile("bar.sync 3;");
    else asm volatile("bar.sync 3;");
}

// two named barriers that each wait for the block
// finds: paired-barriers
__global__ void k(int* out) { if (threadIdx.x < 32) __barrier_sync(3); else __barrier_sync(4); }

// a named barrier under a bounds check
// finds: conditional-barrier
__global__ void k(int* out, int n) { if (threadIdx.x < n) asm volatile("barrier.sync 5;"); }

// a cluster's barrier under a bounds check
// finds: conditional-barrier
__global__ void k(int* out, int n) { if (threadIdx.x < n) cg::this_cluster().sync(); }

// a group's wait under a bounds check
// finds: conditional-barrier
__global__ void k(int* out, int n) { if (threadIdx.x < n) cg::wait(cg::this_thread_block()); }

// whole tiles take the branch
__global__ void k(int* out) {
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    if (out[threadIdx.x / 8]) out[threadIdx.x] = tile.shfl_xor(out[threadIdx.x], 1);
}

// part of a tile takes the branch
// finds: wrong-mask
__global__ void k(int* out) {
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    if (out[threadIdx.x / 4]) out[threadIdx.x] = tile.shfl_xor(out[threadIdx.x], 1);
}

// a tile orders only its own lanes
// finds: implicit-warp-sync
__global__ void k(int* out) {
    __shared__ int cells[128];
    cells[threadIdx.x] = out[threadIdx.x];
    cg::tiled_partition<4>(cg::this_thread_block()).sync();
    out[threadIdx.x] = cells[threadIdx.x ^ 4];
}

// whole logical warps reduce
__global__ void k(int* out) {
    __shared__ cub::WarpReduce<int, 16>::TempStorage scratch;
    if (threadIdx.x < 16) out[threadIdx.x] = cub::WarpReduce<int, 16>(scratch).Sum(out[threadIdx.x]);
}

// half a warp reduces
// finds: wrong-mask
__global__ void k(int* out) {
    __shared__ cub::WarpReduce<int>::TempStorage scratch;
    if (threadIdx.x < 16) out[threadIdx.x] = cub::WarpReduce<int>(scratch).Sum(out[threadIdx.x]);
}

// a PTX mask that names lanes which skip it
// finds: wrong-mask
__global__ void k(int* out) {
    int v = out[threadIdx.x];
    if (v > 0) asm volatile("redux.sync.add.s32 %0, %0, 0xffffffff;" : "+r"(v));
    out[threadIdx.x] = v;
}

// a scan's total is the same across the block
__global__ void k(int* out, int valid) {
    using Scan = cub::BlockScan<int, 128>;
    __shared__ Scan::TempStorage scratch;
    int before, total;
    Scan(scratch).ExclusiveSum(out[threadIdx.x], before, total);
    if (total > valid) __syncthreads();
}

// a scan's prefix is not
// finds: conditional-barrier
__global__ void k(int* out, int valid) {
    using Scan = cub::BlockScan<int, 128>;
    __shared__ Scan::TempStorage scratch;
    int before, total;
    Scan(scratch).ExclusiveSum(out[threadIdx.x], before, total);
    if (before > valid) __syncthreads();
}

// two collectives share a union
// finds: missing-barrier
__global__ void k(int* out) {
    using Scan = cub::BlockScan<int, 128>;
    using Reduce = cub::BlockReduce<int, 128>;
    union Either { Scan::TempStorage scan; Reduce::TempStorage reduce; };
    __shared__ Either scratch;
    int v = out[threadIdx.x];
    Scan(scratch.scan).InclusiveSum(v, v);
    out[threadIdx.x] = Reduce(scratch.reduce).Sum(v);
}

// two collectives have storage of their own
__global__ void k(int* out) {
    using Reduce = cub::BlockReduce<int, 128>;
    __shared__ Reduce::TempStorage scratch[2];
    out[threadIdx.x] = Reduce(scratch[0]).Sum(out[threadIdx.x]) + Reduce(scratch[1]).Sum(1);
}

// a copy is awaited and then published
__global__ void k(int* out) {
    __shared__ int cells[128];
    __pipeline_memcpy_async(&cells[threadIdx.x], &out[threadIdx.x], 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    out[threadIdx.x] = cells[127 - threadIdx.x];
}

// a copy is published before it is awaited
// finds: missing-barrier
__global__ void k(int* out) {
    __shared__ int cells[128];
    __pipeline_memcpy_async(&cells[threadIdx.x], &out[threadIdx.x], 4);
    __pipeline_commit();
    __syncthreads();
    __pipeline_wait_prior(0);
    out[threadIdx.x] = cells[127 - threadIdx.x];
}

// a matrix is loaded from rows that other warps fill
// finds: missing-barrier
__global__ void k(const half* in, float* out) {
    __shared__ half rows[256];
    nvcuda::wmma::fragment<nvcuda::wmma::matrix_a, 16, 16, 16, half, nvcuda::wmma::row_major> a;
    rows[threadIdx.x] = in[threadIdx.x];
    nvcuda::wmma::load_matrix_sync(a, rows, 16);
}
