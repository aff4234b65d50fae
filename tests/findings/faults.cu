// Each kernel draws the findings named above it, and no others.

// finds: missing-barrier
__global__ void tile_reused(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[128];
    for (int i = 0; i < n; ++i) {
        s[t] = in[i * 128 + t];
        __syncthreads();
        out[g] += s[127 - t];
    }
}

// finds: missing-barrier
__global__ void scan_in_place(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[128];
    s[t] = in[g];
    __syncthreads();
    for (int d = 1; d < 128; d *= 2) {
        if (t >= d) s[t] += s[t - d];
        __syncthreads();
    }
    out[g] = s[t];
}

// finds: shared-write-race
__global__ void histogram_by_data(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int h[64];
    if (t < 64) h[t] = 0;
    __syncthreads();
    h[in[g] & 63]++;
    __syncthreads();
    if (t < 64) out[t] = h[t];
}

// finds: shared-write-race
__global__ void running_maximum(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int m;
    if (t == 0) m = 0;
    __syncthreads();
    if (in[g] > m) m = in[g];
    __syncthreads();
    out[g] = m;
}

// finds: missing-barrier
__global__ void broadcast_to_block(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int b;
    if (t == 0) b = in[0];
    out[g] = b;
}

// finds: inactive-lane-read
__global__ void source_outside_mask(const int* in, int* out, int n) {
    const int t = threadIdx.x, lane = t & 31, g = blockIdx.x * blockDim.x + t;
    int v = in[g];
    if (lane < 16) v = __shfl_sync(0xffff, v, 20);
    out[g] = v;
}

// finds: missing-barrier
__global__ void tree_without_barriers(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[128];
    s[t] = in[g];
    __syncthreads();
    for (int d = n / 2; d > 0; d >>= 1) {
        if (t < d) s[t] += s[t + d];
    }
    out[g] = s[0];
}

// finds: implicit-warp-sync
__global__ void rotation_by_argument(const int* in, int* out, int n) {
    const int t = threadIdx.x, lane = t & 31, w = t >> 5, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[4][32];
    s[w][lane] = in[g];
    out[g] = s[w][(lane + n) & 31];
}

// finds: implicit-warp-sync
__global__ void gather_within_warp(const int* in, int* out, int n) {
    const int t = threadIdx.x, w = t >> 5, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[128];
    s[t] = in[g];
    out[g] = s[w * 32 + in[g + n] % 32];
}

// finds: missing-barrier
__global__ void serial_sum_of_dynamic_memory(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    extern __shared__ int e[];
    e[t] = in[g];
    if (t == 0)
        for (int i = 0; i < blockDim.x; ++i) out[0] += e[i];
}

// finds: inactive-lane-read, wrong-mask
__global__ void ragged_loop_full_mask(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int v = in[g];
    for (int i = 0; i < v; ++i) v += __shfl_sync(0xffffffffu, v, 0);
    out[g] = v;
}

// finds: implicit-warp-sync
__global__ void flag_per_warp(const int* in, int* out, int n) {
    const int t = threadIdx.x, lane = t & 31, w = t >> 5, g = blockIdx.x * blockDim.x + t;
    __shared__ volatile int f[4];
    if (lane == 0) f[w] = 0;
    if (in[g] > 900) f[w] = 1;
    out[g] = f[w];
}

// finds: implicit-warp-sync
__global__ void cursor_per_warp(const int* in, int* out, int n) {
    const int t = threadIdx.x, lane = t & 31, w = t >> 5;
    __shared__ int c[4];
    if (lane == 0) c[w] = 0;
    __syncthreads();
    for (int i = 0; i < n; ++i) {
        int at = c[w];
        out[at + lane] = 1;
        c[w] = at + 32;
    }
}

// finds: lane-test-precedence
__global__ void odd_lane_test(const int* in, int* out, int n) {
    const int t = threadIdx.x, lane = t & 31, g = blockIdx.x * blockDim.x + t;
    if (t % 32 == 0 | t & 31 == 1) out[g] = 1;
    if (lane == 0 && (t & 1 != 0)) out[g] = 2;
}

// finds: thread-local-exchange
__global__ void totals_in_local_array(const int* in, int* out, int n) {
    const int t = threadIdx.x, lane = t & 31, w = t >> 5, g = blockIdx.x * blockDim.x + t;
    int tot[4];
    if (lane == 0) tot[w] = in[g];
    __syncthreads();
    int x = 0;
    for (int i = 0; i < 4; ++i) x += tot[i];
    out[g] = x;
}

// finds: thread-local-exchange
__global__ void mirror_in_local_array(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int tot[128];
    tot[t] = in[g];
    __syncthreads();
    out[g] = tot[blockDim.x - 1 - t];
}

// finds: implicit-warp-sync
__global__ void exchange_between_arms(const int* in, int* out, int n) {
    const int t = threadIdx.x, lane = t & 31, w = t >> 5, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[64];
    if (lane < 16)
        s[w * 16 + lane] = in[g];
    else
        out[g] = s[w * 16 + lane - 16];
}

// finds: shared-write-race
__global__ void sum_in_one_cell(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int sum;
    if (t == 0) sum = 0;
    __syncthreads();
    if (g < n) sum += in[g];
    __syncthreads();
    out[0] = sum;
}

// finds: wrong-mask
__global__ void mask_omits_callers(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int v = in[g];
    v = __shfl_sync(0xffff, v, 0);
    out[g] = v;
}

// finds: missing-barrier
__global__ void tail_of_unknown_width(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[128];
    s[t] = in[g];
    __syncthreads();
    if (t < 32) {
        for (int d = n; d > 0; d >>= 1) s[t] += s[t + d];
    }
    out[g] = s[0];
}

// finds: implicit-warp-sync
__global__ void compaction_within_warp(const int* in, int* out, int n) {
    const int t = threadIdx.x, lane = t & 31, w = t >> 5, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[128];
    int v = in[g];
    unsigned m = __ballot_sync(0xffffffffu, v > 5);
    int at = __popc(m & ((1u << lane) - 1));
    if (v > 5) s[w * 32 + at] = v;
    if (lane < __popc(m)) out[g] = s[w * 32 + lane];
}

// finds: missing-barrier
__global__ void whole_tree_in_lock_step(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[256];
    int v = in[g];
    s[t] = v;
    __syncthreads();
    for (int d = blockDim.x / 2; d > 0; d >>= 1) {
        if (t < d) s[t] += s[t + d];
    }
    if (t == 0) out[0] = s[0];
}

// finds: shared-write-race
__global__ void everyone_stores_own_value(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int x;
    x = in[g];
    __syncthreads();
    out[g] = x;
}

// finds: implicit-warp-sync
__global__ void each_warp_spills_into_the_next(const int* in, int* out, int n) {
    __shared__ volatile int sums[128 + 16];
    const int t = threadIdx.x;
    sums[t] = in[t];
    for (int d = 16; d > 0; d /= 2) sums[t] += sums[t + d];
    if (t % 32 == 0) out[t / 32] = sums[t];
}

// finds: missing-barrier
__global__ void smoothing_in_place(const int* in, int* out, int n) {
    __shared__ int cells[129];
    const int t = threadIdx.x;
    cells[t] = in[t];
    __syncthreads();
    cells[t] += cells[t + 1];
    __syncthreads();
    out[t] = cells[t];
}

// finds: implicit-warp-sync
__global__ void scan_through_a_functor_and_a_conversion(const int* in, int* out, Combine combine) {
    const int t = threadIdx.x;
    __shared__ volatile int sums[129];
    int own = sums[t + 1] = in[t];
    if (in[t + 128]) sums[t + 1] = own = combine(own, Value(sums[t]));
    out[t] = own;
}

// finds: shared-write-race
__global__ void largest_in_a_range(const int* in, int* out, int n) {
    __shared__ int best;
    if (threadIdx.x == 0) best = 0;
    __syncthreads();
    if (in[threadIdx.x] > best && in[threadIdx.x] < n) best = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = best;
}

// finds: conditional-barrier
__global__ void array_changes_late_in_the_round(const int* in, int* out, int n) {
    int levels[8];
    levels[0] = n;
    const int first = levels[0];
    for (int round = 0; round < n; ++round) {
        if (levels[0] != first) __syncthreads();
        levels[0] = in[threadIdx.x];
    }
}

// finds: divergent-loop-barrier
__global__ void bound_is_half_a_stride_over(int* out, int n) {
    for (int i = threadIdx.x; i < 128 * n + 64; i += 128) __syncthreads();
}

// finds: implicit-warp-sync
__global__ void each_warp_picks_in_its_own_slice(const int* in, int* out) {
    __shared__ volatile int cells[256];
    volatile int* slice = cells + SLICE * (threadIdx.x / 32);
    slice[in[threadIdx.x]] = threadIdx.x;
    out[threadIdx.x] = slice[threadIdx.x % 32];
}

// finds: implicit-warp-sync
__global__ void guard_keeps_the_pick_in_the_warp(const int* in, int* out) {
    __shared__ int cells[64];
    const int slot = __popc(in[threadIdx.x]) - 8;
    if (slot >= 0) cells[threadIdx.x / 32 * 32 + slot] = 1;
    out[threadIdx.x] = cells[threadIdx.x];
}

// finds: divergent-loop-barrier
__global__ void bound_padded_to_a_warp_only(int* out, int n) {
    for (int i = threadIdx.x; i < (n % 32 ? n + 32 - n % 32 : n); i += blockDim.x) __syncthreads();
}

// finds: divergent-loop-barrier
__global__ void leaves_before_the_barrier(int* p, int n) {
    for (int i = threadIdx.x;; i += blockDim.x) {
        if (i >= n) break;
        __syncthreads();
    }
}

// finds: implicit-warp-sync
__global__ void exchange_behind_a_loop_that_some_return_from(const int* in, int* out, int n) {
    __shared__ volatile int s[128];
    const int t = threadIdx.x;
    for (int i = 0; i < t % 4; ++i)
        if (i == 2) return;
    s[t] = in[t];
    out[t] = s[t ^ 4];
}
