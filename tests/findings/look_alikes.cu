// Common idioms that resemble faults, and are correct.

__global__ void bitonic_steps(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[256];
    s[t] = in[g];
    __syncthreads();
    for (int k = 2; k <= 256; k *= 2)
        for (int j = k / 2; j > 0; j /= 2) {
            int p = t ^ j;
            if (p > t) {
                if ((s[t] > s[p]) == ((t & k) == 0)) {
                    int x = s[t];
                    s[t] = s[p];
                    s[p] = x;
                }
            }
            __syncthreads();
        }
    out[g] = s[t];
}

__global__ void blelloch_scan(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[256];
    s[2 * t] = in[g];
    s[2 * t + 1] = in[g + n];
    int off = 1;
    for (int d = 128; d > 0; d >>= 1) {
        __syncthreads();
        if (t < d) {
            int a = off * (2 * t + 1) - 1, b = off * (2 * t + 2) - 1;
            s[b] += s[a];
        }
        off *= 2;
    }
    if (t == 0) s[255] = 0;
    for (int d = 1; d < 256; d *= 2) {
        off >>= 1;
        __syncthreads();
        if (t < d) {
            int a = off * (2 * t + 1) - 1, b = off * (2 * t + 2) - 1;
            int x = s[a];
            s[a] = s[b];
            s[b] += x;
        }
    }
    __syncthreads();
    out[g] = s[2 * t];
}

__global__ void atomic_histogram(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int h[64];
    for (int i = t; i < 64; i += blockDim.x) h[i] = 0;
    __syncthreads();
    for (int i = g; i < n; i += gridDim.x * blockDim.x) atomicAdd(&h[in[i] & 63], 1);
    __syncthreads();
    for (int i = t; i < 64; i += blockDim.x) atomicAdd(&out[i], h[i]);
}

__global__ void shared_convergence_flag(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int flag;
    int v = in[g];
    do {
        __syncthreads();
        if (t == 0) flag = 0;
        __syncthreads();
        if (v > 1) {
            v /= 2;
            flag = 1;
        }
        __syncthreads();
    } while (flag);
    out[g] = v;
}

__global__ void vote_driven_loop(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int v = in[g];
    while (__syncthreads_or(v > 1)) v /= 2;
    out[g] = v;
}

__global__ void first_warp_reduces(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int v = in[g];
    if (t < 32) {
        for (int d = 16; d; d >>= 1) v += __shfl_down_sync(0xffffffffu, v, d);
    }
    out[g] = v;
}

__global__ void half_warp_masks(const int* in, int* out, int n) {
    const int t = threadIdx.x, lane = t & 31, g = blockIdx.x * blockDim.x + t;
    int v = in[g];
    if (lane < 16) {
        v += __shfl_xor_sync(0xffff, v, 8);
    } else {
        v -= __shfl_xor_sync(0xffff0000, v, 4);
    }
    out[g] = v;
}

__global__ void whole_warp_bound(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int v = in[g];
    if (g / 32 < n) {
        v += __shfl_xor_sync(0xffffffffu, v, 1);
    }
    out[g] = v;
}

__global__ void ballot_with_checked_source(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int v = in[g];
    unsigned m = __ballot_sync(0xffffffffu, g < n);
    if (g < n) {
        for (int d = 16; d; d >>= 1) {
            int o = __shfl_down_sync(m, v, d);
            if (g + d < n) v += o;
        }
    }
    out[g] = v;
}

__global__ void ragged_tiles(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[128];
    for (int i = 0; i < n; i += 128) {
        if (i + t < n) s[t] = in[i + t];
        __syncthreads();
        int m = min(128, n - i);
        for (int j = 0; j < m; ++j) out[g] += s[j];
        __syncthreads();
    }
}

__global__ void two_stage_total(const int* in, int* out, int n) {
    const int t = threadIdx.x, lane = t & 31, w = t >> 5, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[32];
    int v = in[g];
    for (int d = 16; d; d >>= 1) v += __shfl_xor_sync(0xffffffffu, v, d);
    s[w] = v;
    __syncthreads();
    v = lane < blockDim.x / 32 ? s[lane] : 0;
    for (int d = 16; d; d >>= 1) v += __shfl_xor_sync(0xffffffffu, v, d);
    if (v > n) {
        __syncthreads();
        out[g] = v;
    }
}

__global__ void halo_cells(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[130];
    s[t + 1] = in[g];
    if (t == 0) s[0] = 0;
    if (t == blockDim.x - 1) s[t + 2] = 0;
    __syncthreads();
    out[g] = s[t] + s[t + 2];
}

__global__ void interleaved_reduction(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[128];
    s[t] = in[g];
    __syncthreads();
    for (int d = 1; d < blockDim.x; d *= 2) {
        if (t % (2 * d) == 0) s[t] += s[t + d];
        __syncthreads();
    }
    out[g] = s[0];
}

__global__ void double_buffer_by_index(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[2][128];
    int p = 0;
    s[0][t] = in[g];
    __syncthreads();
    for (int d = 1; d < n; d *= 2) {
        s[1 - p][t] = s[p][t] + (t >= d ? s[p][t - d] : 0);
        p = 1 - p;
        __syncthreads();
    }
    out[g] = s[p][t];
}

__global__ void double_buffer_by_pointer(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int a[128], b[128];
    int *x = a, *y = b;
    x[t] = in[g];
    __syncthreads();
    for (int i = 0; i < n; ++i) {
        y[t] = x[(t + 1) % 128];
        __syncthreads();
        int* z = x;
        x = y;
        y = z;
    }
    out[g] = x[t];
}

__global__ void guards_that_hold_for_all(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int base = g - t;
    if (base >= n) return;
    __syncthreads();
    int r = (n + blockDim.x - 1) / blockDim.x;
    for (int i = 0; i < r; ++i) {
        __syncthreads();
    }
    if (t < 1024) __syncthreads();
    if (t < blockDim.x) __syncthreads();
    if (g / blockDim.x == 1) __syncthreads();
    if (t >= 0) __syncthreads();
}

__global__ void overwritten_index(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int k = t;
    k = n;
    if (k > 3) __syncthreads();
    int c = 0;
    for (int i = 0; i < 4; ++i) c += n;
    if (c) __syncthreads();
}

__global__ void separated_by_syncwarp(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[128];
    s[t] = in[g];
    __syncwarp();
    int v = s[t ^ 1];
    __syncwarp();
    s[t] = v;
    __syncthreads();
    out[g] = s[127 - t];
}

__global__ void mask_per_half(const int* in, int* out, int n) {
    const int t = threadIdx.x, lane = t & 31, g = blockIdx.x * blockDim.x + t;
    unsigned m = lane < 16 ? 0xffffu : 0xffff0000u;
    int v = in[g];
    if (in[g / 16] > 5) v = __shfl_sync(m, v, 0, 16);
    out[g] = v;
}

__global__ void queue_by_atomic(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int q[128], cnt;
    if (t == 0) cnt = 0;
    __syncthreads();
    if (in[g] > 5) q[atomicAdd(&cnt, 1)] = in[g];
    __syncthreads();
    if (t < cnt) out[g] = q[t];
}

__global__ void lanes_of_a_ballot(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int v = in[g];
    unsigned todo = __ballot_sync(0xffffffffu, v > 5);
    while (todo) {
        int l = __ffs(todo) - 1;
        out[g] += __shfl_sync(0xffffffffu, v, l);
        todo &= todo - 1;
    }
}

__global__ void owner_of_maximum(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int best;
    if (t == 0) best = 0;
    __syncthreads();
    atomicMax(&best, in[g]);
    __syncthreads();
    __shared__ int who;
    if (in[g] == best) who = t;
    __syncthreads();
    out[g] = who;
}

__global__ void private_arrays(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int loc[4];
    for (int i = 0; i < 4; ++i) loc[i] = in[g * 4 + i];
    __syncthreads();
    out[g] = loc[t & 3];
    int z[2];
    z[t & 1] = 1;
    z[1 - (t & 1)] = 2;
    __syncthreads();
    out[g] += z[0];
}

__global__ void separated_scan(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[128];
    s[t] = in[g];
    __syncthreads();
    for (int d = 1; d < 128; d *= 2) {
        int x = t >= d ? s[t - d] : 0;
        __syncthreads();
        s[t] += x;
        __syncthreads();
    }
    out[g] = s[t];
}

__global__ void volatile_with_syncwarp(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ volatile int s[128];
    s[t] = in[g];
    __syncthreads();
    if (t < 32) {
        int v = s[t];
        for (int d = 32; d; d >>= 1) {
            v += s[t + d];
            __syncwarp();
            s[t] = v;
            __syncwarp();
        }
    }
    out[g] = t ? 0 : s[0];
}

__global__ void warp_strided_loop(const int* in, int* out, int n) {
    const int t = threadIdx.x, w = t >> 5, g = blockIdx.x * blockDim.x + t;
    int v = in[g];
    for (int i = w; i < n; i += blockDim.x / 32) {
        v += __shfl_sync(0xffffffffu, v, i & 31);
        if (__all_sync(0xffffffffu, v > 3)) break;
    }
    out[g] = v;
}

__global__ void one_value_from_all(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s;
    s = n * 2;
    __syncthreads();
    out[g] = s;
    if ((t & 31) == 0 & n > 3) out[0] = 1;
    if (t < 3 & n == 2) out[1] = 1;
}

__global__ void bound_rounded_to_warps(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int m = (n + 31) & ~31;
    int v = 0;
    for (int i = t; i < m; i += blockDim.x) {
        v += __popc(__ballot_sync(0xffffffffu, i < n && in[i]));
    }
    out[g] = v;
}

__global__ void masks_of_low_lanes(const int* in, int* out, int n) {
    const int t = threadIdx.x, lane = t & 31, w = t >> 5, g = blockIdx.x * blockDim.x + t;
    int v = in[g];
    if (w == 0) {
        if (lane < 8) {
            v = __shfl_sync(0xff, v, 0);
            __syncwarp(0xff);
        }
    }
    unsigned m = (1u << n) - 1;
    if (lane < n) v += __shfl_sync(m, v, 0);
    out[g] = v;
}

__global__ void barrier_from_second_round(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[128];
    for (int i = 0; i < n; ++i) {
        if (i > 0) __syncthreads();
        s[t] = in[i * 128 + t];
        __syncthreads();
        out[g] += s[127 - t];
    }
}

__global__ void agreed_flags(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int f;
    if (t < 5)
        f = 1;
    else
        f = 1;
    if (f) __syncthreads();
    int x = __syncthreads_count(in[g] > 3);
    for (int i = 0; i < x; ++i) __syncthreads();
}

__global__ void serial_scan_by_one_thread(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    __shared__ int s[128];
    if (t < 64)
        s[t] = in[g];
    else
        s[t] = 0;
    __syncthreads();
    if (t == 0) {
        for (int i = 1; i < 128; ++i) s[i] += s[i - 1];
    }
    __syncthreads();
    out[g] = s[t];
}

__global__ void match_groups(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int v = in[g];
    unsigned peers = __match_any_sync(0xffffffffu, v & 3);
    v = __shfl_sync(peers, v, __ffs(peers) - 1);
    out[g] = v;
}

__global__ void block_strided_loops(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    for (int i = blockIdx.x * blockDim.x; i < n; i += gridDim.x * blockDim.x) {
        int j = i + t;
        if (j >= n) {
            j = n - 1;
        }
        out[j] = 1;
        __syncthreads();
    }
    for (int i = t; i < 4 * blockDim.x; i += blockDim.x) __syncthreads();
}

__global__ void rows_for_the_first_threads(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    __shared__ int rows[4 * 48];
    __shared__ int own[128];
    own[t] = in[t];
    if (t < min(n, 48)) {
        rows[t + 48] = own[t];
        rows[t] = in[t + 64];
        out[t] = rows[t] + rows[t + 48];
    }
}

__global__ void one_thread_finds_the_bucket(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    __shared__ int sums[129], below;
    sums[t + 1] = in[t];
    if (t == 0) sums[0] = below = 0;
    __syncthreads();
    const int rank = n - below;
    __syncthreads();
    if (sums[t] <= rank && sums[t + 1] > rank) below = sums[t];
    __syncthreads();
    out[t] = below;
}

__global__ void any_winner_will_do(const int* in, int* out, int n) {
    __shared__ int winner;
    int left = in[threadIdx.x];
    for (int round = 0; round < 4; ++round) {
        if (left > n) winner = threadIdx.x;
        __syncthreads();
        if (winner == threadIdx.x) left = 0;
        __syncthreads();
    }
    out[threadIdx.x] = left;
}

__global__ void index_shown_to_unseen_code(View view, int* out, int n) {
    __shared__ int sums[256];
    int cell = threadIdx.x;
    sums[cell] = 0;
    view(0, cell) = n;
    out[threadIdx.x] = sums[cell];
}

__global__ void transposed_tile_behind_a_cast(const int4* in, int4* out) {
    __shared__ int words[17 * 64];
    __shared__ int4 plain[16 * 32];
    int4* tile = (int4*)words;
    tile[17 * threadIdx.x + threadIdx.y] = in[16 * threadIdx.y + threadIdx.x];
    plain[16 * threadIdx.y + threadIdx.x] = tile[17 * threadIdx.x + threadIdx.y];
    __syncthreads();
    out[16 * threadIdx.y + threadIdx.x] = tile[threadIdx.x];
}

__global__ void method_of_a_shared_object(int* out) {
    __shared__ Columns columns;
    columns.smooth(threadIdx.x);
    columns.cells[threadIdx.x] = out[threadIdx.x];
}

__global__ void stores_through_a_member_pointer(Arguments arguments) {
    for (int i = threadIdx.x; i < arguments.count; i += blockDim.x) arguments.out[i] = 0;
    for (int round = 0; round < arguments.rounds; ++round) __syncthreads();
}

__global__ void bound_padded_to_the_stride(int* out, int n) {
    const int padded = (n + 127) / 128 * 128;
    for (int i = threadIdx.x; i < padded; i += 128) __syncthreads();
    const int width = (n + WIDTH - 1) / WIDTH * WIDTH;
    for (int i = threadIdx.x; i < width; i += WIDTH) __syncthreads();
}

__global__ void bound_padded_by_a_mask(int* out, int n) {
    const int padded = (n + blockDim.x - 1) & ~(blockDim.x - 1);
    for (int i = threadIdx.x; i < padded; i += blockDim.x) __syncthreads();
}

__global__ void bound_less_its_low_bits(int* out, int n) {
    const int whole = n - (n & (WIDTH - 1));
    for (int i = threadIdx.x; i < whole; i += WIDTH) __syncthreads();
}

__global__ void bound_padded_by_its_remainder(int* out, int n) {
    for (int i = threadIdx.x; i < n + (256 - n % 256) % 256; i += 256) __syncthreads();
    int padded = n;
    if (padded % blockDim.x) padded += blockDim.x - padded % blockDim.x;
    for (int i = threadIdx.x; i < padded; i += blockDim.x) __syncthreads();
}
