// Kernels as they are written today. Each draws the findings named above it, and one more without any needed line.

// tiled matmul
template <int T>
__global__ void k(const float* A, const float* B, float* C, int n) {
    __shared__ float a[T][T], b[T][T];
    int tx = threadIdx.x, ty = threadIdx.y;
    float s = 0;
    for (int t = 0; t < n; t += T) {
        a[ty][tx] = A[(blockIdx.y * T + ty) * n + t + tx];
        b[ty][tx] = B[(t + ty) * n + blockIdx.x * T + tx];
        __syncthreads();  // needed
        for (int j = 0; j < T; j++) s += a[ty][j] * b[j][tx];
        __syncthreads();  // needed
    }
    C[ty * n + tx] = s;
}

// strided fill of dynamic smem
__global__ void k(const float* w, const float* x, float* o, int m, int rows) {
    extern __shared__ float s[];
    for (int r = 0; r < rows; r++) {
        for (int i = threadIdx.x; i < m; i += blockDim.x) s[i] = w[r * m + i];
        __syncthreads();  // needed
        float a = 0;
        for (int j = 0; j < m; j++) a += s[j] * x[j * blockDim.x + threadIdx.x];
        o[r * blockDim.x + threadIdx.x] = a;
        __syncthreads();  // needed
    }
}

// histogram
__global__ void k(const unsigned char* in, unsigned* o, int n) {
    __shared__ unsigned h[256];
    for (int i = threadIdx.x; i < 256; i += blockDim.x) h[i] = 0;
    __syncthreads();  // needed
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&h[in[i]], 1);
    __syncthreads();  // needed
    for (int i = threadIdx.x; i < 256; i += blockDim.x) atomicAdd(o + i, h[i]);
}

// layernorm two reductions
__device__ float wsum(float v) {
    for (int d = 16; d; d >>= 1) v += __shfl_xor_sync(~0u, v, d);
    return v;
}
__device__ float bsum(float v) {
    static __shared__ float p[32];
    int l = threadIdx.x & 31, w = threadIdx.x >> 5;
    v = wsum(v);
    __syncthreads();  // needed
    if (l == 0) p[w] = v;
    __syncthreads();  // needed
    v = l < (blockDim.x >> 5) ? p[l] : 0.f;
    return wsum(v);
}
__global__ void k(float* x) {
    float v = x[threadIdx.x];
    float m = bsum(v) / blockDim.x;
    float q = bsum((v - m) * (v - m));
    x[threadIdx.x] = (v - m) * rsqrtf(q);
}

// work queue
__global__ void k(int* q, int* o, int n) {
    __shared__ int job;
    while (true) {
        if (threadIdx.x == 0) job = atomicAdd(q, 1);
        __syncthreads();  // needed
        int j = job;
        __syncthreads();  // needed
        if (j >= n) break;
        o[j * blockDim.x + threadIdx.x] = j;
    }
}

// last block done
__global__ void k(float* p, unsigned* c, float* o) {
    __shared__ bool last;
    p[blockIdx.x * blockDim.x + threadIdx.x] = 1;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) last = atomicInc(c, gridDim.x) == gridDim.x - 1;
    __syncthreads();  // needed
    if (last) {
        __shared__ float s[256];
        s[threadIdx.x] = p[threadIdx.x];
        __syncthreads();  // needed
        o[threadIdx.x] = s[255 - threadIdx.x];
    }
}

// double buffer
__global__ void k(const float* in, float* o, int n) {
    __shared__ float s[2][128];
    int c = 0;
    float a = 0;
    for (int t = 0; t < n; t++) {
        s[c][threadIdx.x] = in[t * 128 + threadIdx.x];
        __syncthreads();  // needed
        a += s[c][127 - threadIdx.x];
        c ^= 1;
    }
    o[threadIdx.x] = a;
}

// double buffer by parity
__global__ void k(const float* in, float* o, int n) {
    __shared__ float s[2][128];
    float a = 0;
    s[0][threadIdx.x] = in[threadIdx.x];
    __syncthreads();  // needed
    for (int t = 0; t < n; t++) {
        s[(t + 1) & 1][threadIdx.x] = in[t * 128 + threadIdx.x];
        for (int j = 0; j < 128; j++) a += s[t & 1][j];
        __syncthreads();  // needed
    }
    o[threadIdx.x] = a;
}

// swapped pointers
__global__ void k(float* o, int n) {
    __shared__ float A[258], B[258];
    float *p = A, *q = B;
    int t = threadIdx.x + 1;
    p[t] = o[t];
    __syncthreads();  // needed
    for (int i = 0; i < n; i++) {
        q[t] = p[t - 1] + p[t + 1];
        __syncthreads();  // needed
        float* x = p;
        p = q;
        q = x;
    }
    o[t] = p[t];
}

// hillis steele
__global__ void k(int* o) {
    extern __shared__ int s[];
    int t = threadIdx.x;
    s[t] = o[t];
    __syncthreads();  // needed
    for (int d = 1; d < blockDim.x; d <<= 1) {
        int v = t >= d ? s[t - d] : 0;
        __syncthreads();  // needed
        s[t] += v;
        __syncthreads();  // needed
    }
    o[t] = s[t];
}

// blelloch
__global__ void k(int* o, int n) {
    extern __shared__ int s[];
    int t = threadIdx.x, off = 1;
    s[2 * t] = o[2 * t];
    s[2 * t + 1] = o[2 * t + 1];
    for (int d = n >> 1; d > 0; d >>= 1) {
        __syncthreads();  // needed
        if (t < d) {
            s[off * (2 * t + 2) - 1] += s[off * (2 * t + 1) - 1];
        }
        off *= 2;
    }
    __syncthreads();  // needed
    o[2 * t] = s[2 * t];
    o[2 * t + 1] = s[2 * t + 1];
}

// bitonic
__global__ void k(int* o) {
    __shared__ int s[256];
    int t = threadIdx.x;
    s[t] = o[t];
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
            __syncthreads();  // needed
        }
    o[t] = s[t];
}

// struct of smem
struct S {
    float k[64][32];
    float v[64][32];
    float m;
};
__global__ void k(const float* in, float* o, int n) {
    extern __shared__ char raw[];
    S& s = *reinterpret_cast<S*>(raw);
    float a = 0;
    for (int t = 0; t < n; t++) {
        for (int i = threadIdx.x; i < 2048; i += 256) s.k[i / 32][i % 32] = in[t * 2048 + i];
        __syncthreads();  // needed
        for (int j = 0; j < 64; j++) a += s.k[j][threadIdx.x % 32];
        __syncthreads();  // needed
    }
    o[threadIdx.x] = a;
}

// carved smem
__global__ void k(const float* in, float* o, int d, int n) {
    extern __shared__ float sm[];
    float *K = sm, *V = sm + d * blockDim.x;
    float a = 0;
    for (int t = 0; t < n; t++) {
        for (int x = 0; x < d; x++) {
            K[threadIdx.x * d + x] = in[t + x];
            V[threadIdx.x * d + x] = in[t - x];
        }
        __syncthreads();  // needed
        for (int y = 0; y < blockDim.x; y++)
            for (int x = 0; x < d; x++) a += K[y * d + x] * V[y * d + x];
        __syncthreads();  // needed
    }
    o[threadIdx.x] = a;
}

// cub load scan store
#include <cub/cub.cuh>
__global__ void k(int* o) {
    using L = cub::BlockLoad<int, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using S = cub::BlockScan<int, 128>;
    using W = cub::BlockStore<int, 128, 4, cub::BLOCK_STORE_WARP_TRANSPOSE>;
    __shared__ union {
        L::TempStorage l;
        S::TempStorage s;
        W::TempStorage w;
    } t;
    int v[4];
    L(t.l).Load(o, v);
    __syncthreads();  // needed
    S(t.s).ExclusiveSum(v, v);
    __syncthreads();  // needed
    W(t.w).Store(o, v);
}

// cub named object twice
#include <cub/cub.cuh>
template <int N>
__global__ void k(float* o) {
    typedef cub::BlockReduce<float, N> R;
    __shared__ typename R::TempStorage t;
    __shared__ float m;
    R r(t);
    float a = r.Reduce(o[threadIdx.x], cub::Max());
    if (threadIdx.x == 0) m = a;
    __syncthreads();  // needed
    float b = r.Sum(expf(o[threadIdx.x] - m));
    if (threadIdx.x == 0) o[0] = b;
}

// cub private storage
#include <cub/cub.cuh>
__global__ void k(float* o) {
    float a = cub::BlockReduce<float, 128>().Sum(o[threadIdx.x]);
    __syncthreads();  // needed
    float b = cub::BlockReduce<float, 128>().Sum(o[threadIdx.x + 128]);
    if (threadIdx.x == 0) o[0] = a + b;
}

// cub in dynamic smem
#include <cub/cub.cuh>
__global__ void k(float* o) {
    using R = cub::BlockRadixSort<float, 128, 2>;
    extern __shared__ char raw[];
    auto& t = *reinterpret_cast<R::TempStorage*>(raw);
    float v[2] = {o[threadIdx.x], o[threadIdx.x + 128]};
    R(t).Sort(v);
    __syncthreads();  // needed
    float* f = (float*)raw;
    f[threadIdx.x] = v[0];
    __syncthreads();  // needed
    o[threadIdx.x] = f[127 - threadIdx.x];
}

// cub warp reduce in a loop
#include <cub/cub.cuh>
__global__ void k(float* o, int n) {
    using R = cub::WarpReduce<float>;
    __shared__ R::TempStorage t[4];
    float a = 0;
    for (int i = 0; i < n; i++) a += R(t[threadIdx.x / 32]).Sum(o[i * 128 + threadIdx.x]);
    o[threadIdx.x] = a;
}

// cg memcpy_async
__global__ void k(const float* in, float* o, int n) {
    __shared__ float s[256];
    auto b = cg::this_thread_block();
    float a = 0;
    for (int t = 0; t < n; t++) {
        cg::memcpy_async(b, s, in + t * 256, sizeof(float) * 256);
        cg::wait(b);  // needed
        a += s[255 - threadIdx.x];
        b.sync();  // needed
    }
    o[threadIdx.x] = a;
}

// pipeline primitives two stages
__global__ void k(const float* in, float* o, int n) {
    __shared__ float s[2][128];
    float a = 0;
    __pipeline_memcpy_async(&s[0][threadIdx.x], in + threadIdx.x, 4);
    __pipeline_commit();
    for (int t = 0; t < n; t++) {
        __pipeline_memcpy_async(&s[(t + 1) % 2][threadIdx.x], in + (t + 1) * 128 + threadIdx.x, 4);
        __pipeline_commit();
        __pipeline_wait_prior(1);  // needed
        __syncthreads();  // needed
        a += s[t % 2][127 - threadIdx.x];
        __syncthreads();  // needed
    }
    o[threadIdx.x] = a;
}

// own async copy
__global__ void k(const float* in, float* o) {
    __shared__ float s[128];
    __pipeline_memcpy_async(&s[threadIdx.x], in + threadIdx.x, 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    o[threadIdx.x] = s[threadIdx.x];
}

// cuda barrier
__global__ void k(const float* in, float* o) {
    __shared__ float s[128];
    __shared__ cuda::barrier<cuda::thread_scope_block> bar;
    if (threadIdx.x == 0) init(&bar, blockDim.x);
    __syncthreads();
    s[threadIdx.x] = in[threadIdx.x];
    bar.arrive_and_wait();
    o[threadIdx.x] = s[127 - threadIdx.x];
}

// vote between lanes
__global__ void k(int* o) {
    __shared__ int s[128];
    s[threadIdx.x] = o[threadIdx.x];
    unsigned b = __ballot_sync(~0u, o[threadIdx.x] > 0);
    __syncwarp();  // needed
    o[threadIdx.x] = s[threadIdx.x ^ 1] + b;
}

// warp compaction
__global__ void k(int* o, int* r) {
    __shared__ int s[4][32];
    int l = threadIdx.x & 31, w = threadIdx.x >> 5, v = o[threadIdx.x];
    unsigned b = __ballot_sync(~0u, v > 0);
    if (v > 0) s[w][__popc(b & ((1u << l) - 1))] = v;
    __syncwarp();  // needed
    if (l < __popc(b)) r[threadIdx.x] = s[w][l];
}

// block compaction
__global__ void k(int* o, int* r) {
    __shared__ int s[256], c;
    if (threadIdx.x == 0) c = 0;
    __syncthreads();  // needed
    int v = o[threadIdx.x];
    if (v > 0) s[atomicAdd(&c, 1)] = v;
    __syncthreads();  // needed
    if (threadIdx.x < c) r[threadIdx.x] = s[threadIdx.x];
}

// rotate by runtime shift
__global__ void k(int* o, int sh) {
    __shared__ int s[256];
    s[threadIdx.x] = o[threadIdx.x];
    __syncthreads();  // needed
    o[threadIdx.x] = s[(threadIdx.x + sh) % 256];
}

// gather by table
__global__ void k(int* o, const int* p) {
    __shared__ int s[256];
    s[threadIdx.x] = o[threadIdx.x];
    __syncthreads();  // needed
    o[threadIdx.x] = s[p[threadIdx.x]];
}

// lut strided
__global__ void k(unsigned* o, const unsigned* t, int n) {
    __shared__ unsigned s[1024];
    for (int i = threadIdx.x; i < 1024; i += blockDim.x) s[i] = t[i];
    __syncthreads();  // needed
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) o[i] = s[o[i] & 1023] ^ s[o[i] >> 22];
}

// leader via ffs
__global__ void k(int* o) {
    __shared__ int box[8];
    int l = threadIdx.x & 31, w = threadIdx.x >> 5, v = o[threadIdx.x];
    unsigned b = __ballot_sync(~0u, v > 0);
    if (l == __ffs(b) - 1) box[w] = v;
    __syncwarp();  // needed
    o[threadIdx.x] = box[w];
}

// argmax owner publishes
__global__ void k(float* o, const float* mx) {
    __shared__ int who;
    float v = o[threadIdx.x];
    if (threadIdx.x == 0) who = 1 << 30;
    __syncthreads();  // needed
    if (v == *mx) atomicMin(&who, threadIdx.x);
    __syncthreads();  // needed
    o[threadIdx.x] = who;
}

// flag any
__global__ void k(int* o) {
    __shared__ int ch;
    do {
        __syncthreads();
        if (threadIdx.x == 0) ch = 0;
        __syncthreads();  // needed
        if (o[threadIdx.x] > o[threadIdx.x + 1]) {
            o[threadIdx.x]--;
            ch = 1;
        }
        __syncthreads();  // needed
    } while (ch);
}

// transpose 32x8
__global__ void k(float* o, const float* in, int w) {
    __shared__ float t[32][33];
    for (int j = 0; j < 32; j += 8) t[threadIdx.y + j][threadIdx.x] = in[(threadIdx.y + j) * w + threadIdx.x];
    __syncthreads();  // needed
    for (int j = 0; j < 32; j += 8) o[(threadIdx.y + j) * w + threadIdx.x] = t[threadIdx.x][threadIdx.y + j];
}

// halo stencil
template <int R>
__global__ void k(float* o, const float* in) {
    __shared__ float s[256 + 2 * R];
    int t = threadIdx.x;
    s[t + R] = in[t];
    if (t < R) {
        s[t] = in[t - R];
        s[t + 256 + R] = in[t + 256];
    }
    __syncthreads();  // needed
    float a = 0;
    for (int j = -R; j <= R; j++) a += s[t + R + j];
    o[t] = a;
}

// tree with template size
template <typename T, int N>
__global__ void k(T* o) {
    __shared__ T s[N];
    s[threadIdx.x] = o[threadIdx.x];
    __syncthreads();  // needed
    for (int d = N / 2; d > 0; d >>= 1) {
        if (threadIdx.x < d) s[threadIdx.x] += s[threadIdx.x + d];
        __syncthreads();  // needed
    }
    o[threadIdx.x] = s[0];
}

// warp partials with templates
template <int NW>
__global__ void k(float* o) {
    __shared__ float p[NW];
    float v = o[threadIdx.x];
    for (int d = 16; d; d /= 2) v += __shfl_down_sync(~0u, v, d);
    if (threadIdx.x % 32 == 0) p[threadIdx.x / 32] = v;
    __syncthreads();  // needed
    if (threadIdx.x == 0) {
        for (int i = 1; i < NW; i++) v += p[i];
        o[0] = v;
    }
}

// warps by y
template <int NW>
__global__ void k(float* o) {
    __shared__ float p[NW - 1][32];
    float v = o[threadIdx.x + 32 * threadIdx.y];
    if (threadIdx.y > 0) p[threadIdx.y - 1][threadIdx.x] = v;
    __syncthreads();  // needed
    if (threadIdx.y > 0) return;
    for (int i = 0; i < NW - 1; i++) v += p[i][threadIdx.x];
    o[threadIdx.x] = v;
}

// vector fill
__global__ void k(const float4* in, float* o, int n) {
    __shared__ __align__(16) float s[1024];
    float a = 0;
    for (int t = 0; t < n; t++) {
        reinterpret_cast<float4*>(s)[threadIdx.x] = in[t * 256 + threadIdx.x];
        __syncthreads();  // needed
        for (int j = 0; j < 4; j++) a += s[j * 256 + threadIdx.x];
        __syncthreads();  // needed
    }
    o[threadIdx.x] = a;
}

// lambda phases
__global__ void k(float* o, int n) {
    __shared__ float s[128];
    auto put = [&](int t) { s[threadIdx.x] = o[t * 128 + threadIdx.x]; };
    auto get = [&]() { return s[(threadIdx.x * 7) & 127]; };
    float a = 0;
    for (int t = 0; t < n; t++) {
        put(t);
        __syncthreads();  // needed
        a += get();
        __syncthreads();  // needed
    }
    o[threadIdx.x] = a;
}

// assert and printf between
__global__ void k(float* o, int n) {
    __shared__ float s[128];
    s[threadIdx.x] = o[threadIdx.x];
    assert(n > 0);
    if (n < 0) printf("x");
    __syncthreads();  // needed
    o[threadIdx.x] = s[127 - threadIdx.x];
}

// tile reduce then block
__global__ void k(float* o) {
    auto b = cg::this_thread_block();
    auto w = cg::tiled_partition<32>(b);
    __shared__ float p[32];
    float v = cg::reduce(w, o[b.thread_rank()], cg::plus<float>());
    if (w.thread_rank() == 0) p[w.meta_group_rank()] = v;
    b.sync();  // needed
    v = w.thread_rank() < w.meta_group_size() ? p[w.thread_rank()] : 0;
    o[b.thread_rank()] = cg::reduce(w, v, cg::plus<float>());
}

// generic group reduce
__device__ int red(cg::thread_group g, int* x, int v) {
    int l = g.thread_rank();
    for (int i = g.size() / 2; i > 0; i /= 2) {
        x[l] = v;
        g.sync();  // needed
        if (l < i) v += x[l + i];
        g.sync();  // needed
    }
    return v;
}
__global__ void k(int* o) {
    extern __shared__ int s[];
    o[threadIdx.x] = red(cg::this_thread_block(), s, o[threadIdx.x]);
}

// grid stride with whole tiles
__global__ void k(int* o, int n) {
    auto g = cg::this_grid();
    auto t = cg::tiled_partition<32>(cg::this_thread_block());
    for (int i = g.thread_rank(); i < n; i += g.size()) o[i] = cg::reduce(t, o[i], cg::plus<int>());
}
void h(int* o) { k<<<4, 256>>>(o, 1024 * 100); }

// warp per row
__global__ void k(float* o, int rows, int c) {
    int w = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize, l = threadIdx.x % warpSize;
    for (int r = w; r < rows; r += gridDim.x * blockDim.x / warpSize) {
        float v = 0;
        for (int j = l; j < c; j += 32) v += o[r * c + j];
        for (int d = 16; d; d /= 2) v += __shfl_down_sync(~0u, v, d);
        if (!l) o[r] = v;
    }
}

// warp index made uniform
__global__ void k(float* o, const int* len) {
    int w = __shfl_sync(~0u, threadIdx.x / 32, 0);
    for (int i = 0; i < len[w]; i++) {
        o[threadIdx.x] += __shfl_xor_sync(~0u, o[i], 1);
    }
}

// syncthreads_or loop
__global__ void k(int* o) {
    int v = o[threadIdx.x];
    while (__syncthreads_or(v > 0)) {
        v--;
        __syncthreads();
    }
}

// max published via atomic
__global__ void k(int* o) {
    __shared__ int m;
    if (threadIdx.x == 0) m = 0;
    __syncthreads();
    atomicMax(&m, o[threadIdx.x]);
    __syncthreads();  // needed
    for (int i = 0; i < m; i++) {
        o[threadIdx.x]++;
        __syncthreads();
    }
}

// match any peers
__global__ void k(int* o, int* h) {
    int v = o[threadIdx.x];
    unsigned p = __match_any_sync(~0u, v);
    int lead = __ffs(p) - 1, b;
    if ((threadIdx.x & 31) == lead) b = atomicAdd(h + v, __popc(p));
    o[threadIdx.x] = __shfl_sync(p, b, lead);
}

// coalesced group
__global__ void k(int* o, int* c) {
    if (o[threadIdx.x] > 0) {
        auto g = cg::coalesced_threads();
        int b;
        if (g.thread_rank() == 0) b = atomicAdd(c, g.size());
        o[threadIdx.x] = g.shfl(b, 0) + g.thread_rank();
    }
}

// ceil_div helper
__host__ __device__ constexpr int cdiv(int a, int b) { return (a + b - 1) / b; }
__global__ void k(int* o, int n) {
    __shared__ int s[256];
    for (int i = threadIdx.x; i < cdiv(n, 256) * 256; i += 256) {
        s[threadIdx.x] = i < n ? o[i] : 0;
        __syncthreads();  // needed
        if (i < n) o[i] = s[255 - threadIdx.x];
        __syncthreads();  // needed
    }
}

// host rounds with helper
static int up(int a, int b) { return (a + b - 1) / b * b; }
__global__ void k(int* o, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        o[i]++;
        __syncthreads();
    }
}
void h(int* o, int n) { k<<<8, 128>>>(o, up(n, 128)); }

// host TORCH_CHECK
__global__ void k(float* o, int d) {
    for (int i = threadIdx.x; i < d; i += blockDim.x) {
        o[i] += __shfl_xor_sync(~0u, o[i], 1);
    }
}
void h(float* o, int d) {
    TORCH_CHECK(d % 32 == 0, "x");
    k<<<8, 128>>>(o, d);
}

// host checks with a mask
__global__ void k(float* o, int d) {
    for (int i = threadIdx.x; i < d; i += blockDim.x) {
        o[i] += __shfl_xor_sync(~0u, o[i], 1);
    }
}
void h(float* o, int d) {
    if (d & 31) return;
    k<<<8, 128>>>(o, d);
}

// block is the extent
__global__ void k(float* o, int d) {
    extern __shared__ float s[];
    if (threadIdx.x < d) {
        s[threadIdx.x] = o[threadIdx.x];
        __syncthreads();
        o[threadIdx.x] = s[d - 1 - threadIdx.x];
    }
}
void h(float* o, int d) { k<<<8, d, 4 * d>>>(o, d); }

// params struct rounded
struct P {
    float* o;
    int n;
};
__global__ void k(P p) {
    for (int i = threadIdx.x; i < p.n; i += 128) {
        p.o[i]++;
        __syncthreads();
    }
}
void h(float* o, int n) {
    P p;
    p.o = o;
    p.n = (n + 127) / 128 * 128;
    k<<<1, 128>>>(p);
}

// launch bounds make the guard dead
__global__ void __launch_bounds__(128) k(float* o) {
    if (threadIdx.x < 128) {
        o[threadIdx.x]++;
        __syncthreads();
    }
}

// device assert of multiple
__global__ void k(float* o, int n) {
    assert(n % blockDim.x == 0);
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        o[i]++;
        __syncthreads();
    }
}

// kernel returns unless multiple
__global__ void k(float* o, int n) {
    if (n % blockDim.x != 0) return;
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        o[i]++;
        __syncthreads();
    }
}

// kernel branches on multiple
__global__ void k(float* o, int n) {
    if (n % 32 == 0) {
        for (int i = threadIdx.x; i < n; i += blockDim.x) o[i] += __shfl_xor_sync(~0u, o[i], 1);
    } else
        o[threadIdx.x] = 0;
}

// spin lock with atomic_ref
__global__ void k(int* o) {
    __shared__ int lock, tot;
    if (threadIdx.x == 0) {
        lock = 0;
        tot = 0;
    }
    __syncthreads();
    if (threadIdx.x % 32 == 0) {
        while (atomicCAS(&lock, 0, 1));
        __threadfence_block();
        tot += o[threadIdx.x];
        __threadfence_block();
        atomicExch(&lock, 0);
    }
    __syncthreads();
    o[threadIdx.x] = tot;
}

// all store the same
__global__ void k(int* o, int n) {
    __shared__ int len;
    len = n * 2;
    o[threadIdx.x] = len;
}

// producer consumer named
__global__ void k(int* o, int n) {
    __shared__ int s[128];
    for (int t = 0; t < n; t++) {
        if (threadIdx.x < 128) {
            s[threadIdx.x] = o[t];
            asm volatile("bar.arrive 1, 256;");
            asm volatile("bar.sync 2, 256;");
        } else {
            asm volatile("bar.sync 1, 256;");
            o[threadIdx.x] += s[255 - threadIdx.x];
            asm volatile("bar.arrive 2, 256;");
        }
    }
}

// counted barrier needed
__global__ void k(int* o) {
    __shared__ int s[128];
    if (threadIdx.x < 128) {
        s[threadIdx.x] = o[threadIdx.x];
        asm volatile("bar.sync 1, 128;");  // needed
        o[threadIdx.x] = s[127 - threadIdx.x];
    }
}

// syncwarp where a barrier is needed
// finds: missing-barrier
__global__ void k(int* o) {
    __shared__ int s[8];
    if (threadIdx.x % 32 == 0) s[threadIdx.x / 32] = o[threadIdx.x];
    __syncwarp();
    int a = 0;
    for (int i = 0; i < 8; i++) a += s[i];
    o[threadIdx.x] = a;
}
void h(int* o) { k<<<1, 256>>>(o); }

// fence where a barrier is needed
// finds: missing-barrier
__global__ void k(int* o) {
    __shared__ int b;
    if (threadIdx.x == 0) b = o[0];
    __threadfence_block();
    o[threadIdx.x + 1] = b;
}
void h(int* o) { k<<<1, 256>>>(o); }

// block of 48 reduces
// finds: inactive-lane-read
__global__ void k(float* o) {
    float v = o[threadIdx.x];
    for (int d = 16; d; d /= 2) v += __shfl_down_sync(~0u, v, d);
    if (threadIdx.x % 32 == 0) atomicAdd(o, v);
}
void h(float* o) { k<<<1, 48>>>(o); }

// block is the column count
// finds: inactive-lane-read
__global__ void k(float* o) {
    float v = o[threadIdx.x];
    for (int d = 16; d; d /= 2) v = fmaxf(v, __shfl_xor_sync(~0u, v, d));
    o[threadIdx.x] = v;
}
void h(float* o, int c) {
    int t = c < 1024 ? c : 1024;
    k<<<1, t>>>(o);
}

// block is std::min
// finds: inactive-lane-read
__global__ void k(float* o) {
    float v = o[threadIdx.x];
    for (int d = 16; d; d /= 2) {
        float x = __shfl_down_sync(~0u, v, d);
        v += x;
    }
    o[threadIdx.x] = v;
}
void h(float* o, int c) {
    dim3 b(std::min(c, 512));
    k<<<1, b>>>(o);
}

// lock step in plain global memory
// finds: implicit-warp-sync
__global__ void k(float* w, float* o) {
    float* r = w + blockIdx.x * 32;
    r[threadIdx.x] = o[threadIdx.x];
    o[threadIdx.x] = __ballot_sync(~0u, 1) + r[threadIdx.x ^ 1];
}
void h(float* w, float* o) { k<<<4, 32>>>(w, o); }

// global scratch with barrier
__global__ void k(float* w, float* o) {
    float* r = w + blockIdx.x * 256;
    r[threadIdx.x] = o[threadIdx.x];
    __syncthreads();  // needed
    o[threadIdx.x] = r[255 - threadIdx.x];
    __syncthreads();
}
void h(float* w, float* o) { k<<<4, 256>>>(w, o); }

// barrier only in uniform option
// finds: missing-barrier
__global__ void k(int* o, bool f) {
    __shared__ int s[128];
    s[threadIdx.x] = o[threadIdx.x];
    if (f) {
        __syncthreads();
        o[0] = s[1];
    } else {
        o[threadIdx.x] = s[127 - threadIdx.x];
    }
}

// continue skips the last barrier
// finds: missing-barrier
__global__ void k(int* o, const int* skip, int n) {
    __shared__ int s[128];
    for (int t = 0; t < n; t++) {
        s[threadIdx.x] = o[t * 128 + threadIdx.x];
        __syncthreads();
        int v = s[127 - threadIdx.x];
        if (skip[t]) continue;
        o[t * 128 + threadIdx.x] = v;
        __syncthreads();
    }
}

// grid sync under bounds
// finds: conditional-barrier
__global__ void k(int* o, int n) {
    auto g = cg::this_grid();
    if (g.thread_rank() < n) {
        o[g.thread_rank()]++;
        g.sync();
        o[0] = 1;
    }
}

// reduce_add under guard
// finds: wrong-mask
__global__ void k(int* o, int n) {
    int v = 0;
    if (threadIdx.x < n) v = __reduce_add_sync(0xffffffff, o[threadIdx.x]);
    o[threadIdx.x] = v;
}

// scan twice
// finds: missing-barrier
#include <cub/cub.cuh>
__global__ void k(int* o) {
    using S = cub::BlockScan<int, 128>;
    __shared__ S::TempStorage t;
    int a = o[threadIdx.x], b = o[threadIdx.x + 128];
    S(t).InclusiveSum(a, a);
    S(t).InclusiveSum(b, b);
    o[threadIdx.x] = a + b;
}

// branch on block reduce result
// finds: conditional-barrier
#include <cub/cub.cuh>
__global__ void k(int* o) {
    using R = cub::BlockReduce<int, 128>;
    __shared__ R::TempStorage t;
    int a = R(t).Sum(o[threadIdx.x]);
    if (a > 0) {
        __syncthreads();
        o[threadIdx.x] = 1;
    }
}

// elect one
__device__ bool elect() {
    unsigned p;
    asm volatile("{.reg .pred q; elect.sync _|q, 0xffffffff; selp.u32 %0,1,0,q;}" : "=r"(p));
    return p;
}
__global__ void k(int* o) {
    __shared__ int b[4];
    if (elect()) b[threadIdx.x / 32] = o[threadIdx.x / 32];
    __syncwarp();  // needed
    o[threadIdx.x + 4] = b[threadIdx.x / 32];
}

// ptx shared loads
__global__ void k(int* o) {
    __shared__ int s[128];
    s[threadIdx.x] = o[threadIdx.x];
    __syncthreads();  // needed
    unsigned a = __cvta_generic_to_shared(&s[127 - threadIdx.x]);
    int v;
    asm volatile("ld.shared.b32 %0,[%1];" : "=r"(v) : "r"(a));
    o[threadIdx.x] = v;
}

// ldmatrix
__global__ void k(int* o) {
    __shared__ int s[128 * 4];
    for (int j = 0; j < 4; j++) s[j * 128 + threadIdx.x] = o[threadIdx.x];
    __syncthreads();  // needed
    unsigned a = __cvta_generic_to_shared(&s[(threadIdx.x % 32) * 4]);
    int v, w;
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1},[%2];" : "=r"(v), "=r"(w) : "r"(a));
    o[threadIdx.x] = v + w;
}

// memcpy into smem
__global__ void k(int* o) {
    __shared__ int s[512];
    memcpy(&s[4 * threadIdx.x], o + 4 * threadIdx.x, 16);
    __syncthreads();  // needed
    o[threadIdx.x] = s[threadIdx.x];
}

// carry across chunks
__global__ void k(int* o, int n) {
    __shared__ int carry;
    if (threadIdx.x == 0) carry = 0;
    __syncthreads();  // needed
    for (int b = 0; b < n; b += blockDim.x) {
        int v = o[b + threadIdx.x] + carry;
        o[b + threadIdx.x] = v;
        __syncthreads();  // needed
        if (threadIdx.x == blockDim.x - 1) carry = v;
        __syncthreads();  // needed
    }
}

// pivot row
__global__ void k(float* a, int n) {
    __shared__ float col[256];
    float v = a[threadIdx.x];
    __shared__ float piv;
    for (int j = 0; j < n; j++) {
        if (threadIdx.x == j) piv = v;
        __syncthreads();  // needed
        if (threadIdx.x > j) v -= piv * a[j * n + threadIdx.x];
        __syncthreads();  // needed
    }
    a[threadIdx.x] = v;
}

// nbody tile
__global__ void k(const float4* p, float* o, int n) {
    extern __shared__ float4 s[];
    float a = 0;
    for (int t = 0; t < n / blockDim.x; t++) {
        s[threadIdx.x] = p[t * blockDim.x + threadIdx.x];
        __syncthreads();  // needed
        for (unsigned j = 0; j < blockDim.x; j++) a += s[j].x * s[j].w;
        __syncthreads();  // needed
    }
    o[threadIdx.x] = a;
}

// class with member smem
template <class T, int N>
struct Red {
    T* buf;
    __device__ Red(T* b) : buf(b) {}
    __device__ T operator()(T v) {
        buf[threadIdx.x] = v;
        __syncthreads();
        T r = 0;
        for (int i = 0; i < N; i++) r += buf[i];
        __syncthreads();  // needed
        return r;
    }
};
__global__ void k(float* o) {
    __shared__ float s[64];
    Red<float, 64> r(s);
    o[threadIdx.x] = r(o[threadIdx.x]) + r(1.f);
}

// a block for each row
__global__ void k(float* o, int width, int total) {
    for (int i = blockIdx.x * width + threadIdx.x; i < total; i += gridDim.x * width) {
        o[i]++;
        __syncthreads();
    }
}

// a block for each chunk
// finds: divergent-loop-barrier
__global__ void k(float* o, int chunk, int total) {
    for (int i = blockIdx.x * chunk + threadIdx.x; i < total; i += blockDim.x) {
        o[i]++;
        __syncthreads();
    }
}

// columns below a capped constant
template <int HEADS>
__global__ void k(float* o) {
    constexpr int VALID = HEADS < 16 ? HEADS : 16;
    __shared__ float s[8 * 16];
    if (threadIdx.x < 128) s[threadIdx.x] = o[threadIdx.x];
    __syncthreads();
    if (threadIdx.x < VALID) {
        float a = 0;
        for (int w = 0; w < 8; w++) a += s[w * 16 + threadIdx.x];
        s[threadIdx.x] = a;
    }
}

// every warp fills the cells that it reads
__global__ void k(float* o) {
    __shared__ float s[32];
    int lane = threadIdx.x % 32;
    s[lane] = decay(o[lane]);
    o[32 + threadIdx.x] = s[lane];
}

// surplus warps return in one role
template <int WARPS>
__global__ void k(float* o, int role) {
    if (role == 1) {
        if (threadIdx.x >= 32 * WARPS) return;
        o[threadIdx.x]++;
        __syncthreads();
    }
}

// a flag beside roles from a table
__global__ void k(float* o, int mode) {
    const int roles[5] = {1, 2, 4, 8, 16};
    int flags = mode ? 64 : 0;
    if (threadIdx.x < 5) flags |= roles[threadIdx.x];
    if (flags & 64) __syncthreads();
    o[threadIdx.x] = flags;
}

// a role from a table
// finds: conditional-barrier
__global__ void k(float* o) {
    const int roles[5] = {1, 2, 4, 8, 16};
    int flags = roles[threadIdx.x % 5];
    if (flags & 4) __syncthreads();
    o[threadIdx.x] = flags;
}

// a reducing barrier in PTX
__global__ void k(int* o) {
    int any;
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; barrier.red.or.pred p, 1, 128, p; selp.s32 %0, 1, 0, p; }"
                 : "=r"(any)
                 : "r"(o[threadIdx.x]));
    if (any) o[threadIdx.x] = __shfl_xor_sync(~0u, o[threadIdx.x], 1);
}

// a helper is told which thread it is
__device__ void advance(int tid) {
    __shared__ int step;
    if (tid == 64) {
        if (step > 3)
            step = 0;
        else
            step = step * 2;
    }
}

// spellings that the grammar trips over
__global__ void k(int* o, int n) {
    __shared__ int s[128];
    union {
        int word;
        char bytes[sizeof(int)];
    };
    int i = threadIdx.x;
    if (unsigned(i) < unsigned(n)) s[i] = __shfl_xor_sync(1u << i % 32, *(volatile typeof(o[0])*)&o[i], 0);
    asm volatile("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;"
                 : "+"
                   "r"(i));
    __syncthreads();  // needed
    o[threadIdx.x] = s[127 - threadIdx.x];
}

// a sum is reused in a ragged loop
// finds: divergent-loop-barrier
// finds: missing-barrier
__device__ float total(float v) {
    __shared__ float s[8];
    if (threadIdx.x % 32 == 0) s[threadIdx.x / 32] = v;
    __syncthreads();
    return s[0] + s[7];
}
__global__ void k(float* o, int n) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) o[i] = total(o[i]);
}

// volatile wrappers chosen by a tag
template <int N>
struct Tag {};
template <class T, int N>
__device__ void put(T* at, T v, Tag<N>) {
    for (int i = 0; i < N; i++) at[i * 0] = v;
}
template <class T>
__device__ void put(T* at, T v, Tag<1>) {
    *(volatile T*)at = v;
}
template <class T>
__device__ T spread(typename T::Cell* box, typename T::Cell v) {
    if (threadIdx.x % 32 == 0) put(box, v, Tag<1>());
    __syncwarp();  // needed
    return *(volatile typename T::Cell*)box;
}

// a thread's own pipeline
__global__ void k(const float* in, float* o, int n) {
    __shared__ float s[128];
    cuda::pipeline<cuda::thread_scope_thread> pipe = cuda::make_pipeline();
    const auto shape = cuda::aligned_size_t<4>(4);
    float a = 0;
    for (int t = 0; t < n; t++) {
        pipe.producer_acquire();
        cuda::memcpy_async(&s[threadIdx.x], in + t * 128 + threadIdx.x, shape, pipe);
        pipe.producer_commit();
        pipe.consumer_wait();  // needed
        __syncthreads();  // needed
        a += s[127 - threadIdx.x];
        pipe.consumer_release();
        __syncthreads();  // needed
    }
    o[threadIdx.x] = a;
}

// a deduced pipeline
__global__ void k(const float* in, float* o) {
    __shared__ float s[128];
    auto pipe = cuda::make_pipeline();
    cuda::memcpy_async(s + threadIdx.x, in + threadIdx.x, 4, pipe);
    pipe.producer_commit();
    cuda::pipeline_consumer_wait_prior<0>(pipe);
    __syncthreads();  // needed
    o[threadIdx.x] = s[127 - threadIdx.x];
}

// a block's pipeline
__global__ void k(const float* in, float* o, int n) {
    __shared__ float s[128];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 1> state;
    auto pipe = cuda::make_pipeline(cg::this_thread_block(), &state);
    float a = 0;
    for (int t = 0; t < n; t++) {
        pipe.producer_acquire();
        cuda::memcpy_async(&s[threadIdx.x], in + t * 128 + threadIdx.x, 4, pipe);
        pipe.producer_commit();
        pipe.consumer_wait();
        a += s[127 - threadIdx.x];
        pipe.consumer_release();
    }
    o[threadIdx.x] = a;
}

// a copy bound to a barrier
__global__ void k(const float* in, float* o) {
    __shared__ float s[128];
    __shared__ cuda::barrier<cuda::thread_scope_block> bar;
    cuda::memcpy_async(s + threadIdx.x, in + threadIdx.x, 4, bar);
    bar.arrive_and_wait();
    o[threadIdx.x] = s[127 - threadIdx.x];
}

// numbers read back as vectors
template <int N>
__global__ void k(const float* in, float* o, int n) {
    __shared__ float s[N];
    float a = 0;
    for (int t = 0; t < n; t++) {
        __syncthreads();  // needed
        s[threadIdx.x] = in[t * N + threadIdx.x];
        __syncthreads();  // needed
        for (int j = 0; j < N; j += 4) {
            const float4& v = (float4&)s[j];
            a += v.x * v.w;
        }
    }
    o[threadIdx.x] = a;
}

// rows of unknown length for all warps but the first
template <int W, int C>
__global__ void k(float* o) {
    __shared__ float p[W - 1][C][32];
    float v = o[threadIdx.x + 32 * threadIdx.y];
    if (threadIdx.y > 0)
        for (int j = 0; j < C; j++) p[threadIdx.y - 1][j][threadIdx.x] = v;
    __syncthreads();  // needed
    if (threadIdx.y > 0) return;
    for (int j = 0; j < C; j++)
        for (int i = 0; i < W - 1; i++) v += p[i][j][threadIdx.x];
    o[threadIdx.x] = v;
}

// cells are cleared and then set
__global__ void k(float* o) {
    __shared__ float top[32];
    if (threadIdx.y == 0) top[threadIdx.x] = -FLT_MAX / 2.0f;
    __syncthreads();  // needed
    if (threadIdx.x == 0) top[threadIdx.y] = o[threadIdx.y];
    __syncthreads();
    o[threadIdx.x] = top[threadIdx.x];
}

// halves of one array
template <int N>
__global__ void k(float* o) {
    __shared__ float s[2 * N];
    s[threadIdx.x] = o[threadIdx.x];
    s[N + threadIdx.x] = o[N + threadIdx.x];
    o[threadIdx.x] = s[threadIdx.x] + s[N + threadIdx.x];
}

// own column of unknown rows
template <int R, int W>
__global__ void k(float* o) {
    __shared__ float s[R][W];
    for (int r = 0; r < R; r++) s[r][threadIdx.x] = o[r];
    float a = 0;
    for (int r = 0; r < R; r++) a += s[r][threadIdx.x];
    o[threadIdx.x] = a;
}

// own row for each warp
template <int W>
__global__ void k(float* o) {
    __shared__ float s[8][2][W];
    for (int j = 0; j < 2; j++) s[threadIdx.y][j][threadIdx.x] = o[j];
    __syncwarp();
    o[threadIdx.x] = s[threadIdx.y][0][threadIdx.x ^ 1] + s[threadIdx.y][1][0];
}

// fields read back in place
__global__ void k(float* o) {
    __shared__ float2 s[128];
    s[threadIdx.x].x = o[threadIdx.x];
    ((float*)s)[2 * threadIdx.x + 1] = 1;
    o[threadIdx.x] = s[threadIdx.x].y + ((float*)s)[2 * threadIdx.x];
}

// two threads set up rows of their own
template <class U>
__global__ void k(U* o) {
    __shared__ double2 pair[2], raw[4];
    reinterpret_cast<U*>(pair)[threadIdx.x] = o[threadIdx.x];
    U* row = reinterpret_cast<U*>(raw) + 2 * threadIdx.x;
    row[1 - threadIdx.x] = 1;
    row[threadIdx.x] = 0;
    o[threadIdx.x] = row[0] + row[1];
}

// a loop sets another flag of the word
__global__ void k(int* o, int mode, int n) {
    int flags = mode ? 64 : 0;
    if (threadIdx.x < 5) flags |= 2;
    for (int i = 0; i < n; i++)
        if (o[i * 128 + threadIdx.x] < 0) flags |= 1;
    if (flags & 64) __syncthreads();
    o[threadIdx.x] = flags;
}

// one thread of a helper clears and sets
__device__ void advance(int tid, int n) {
    __shared__ int last;
    if (tid == 64) {
        last = 0;
        if (n > 3) last = 2;
    }
}

// a volatile wrapper whose rival names a function that waits
template <int N>
struct Tag {};
struct Tile {
    __device__ void store() { __syncthreads(); }
};
struct Words {
    template <class T>
    static __device__ void store(T* at, T v) {
        *at = v;
    }
};
template <class T, int N>
__device__ void put(T* at, T v, Tag<N>) {
    Words::store(at, v);
}
template <class T>
__device__ void put(T* at, T v, Tag<1>) {
    *(volatile T*)at = v;
}
template <class T>
__device__ T spread(typename T::Cell* box, typename T::Cell v) {
    if (threadIdx.x % 32 == 0) put(box, v, Tag<1>());
    __syncwarp();  // needed
    return *(volatile typename T::Cell*)box;
}

// a member typedef that is named like its template
// finds: conditional-barrier
template <class T> struct Step { __device__ void go() { __syncthreads(); } };
template <class T> struct Idle { __device__ void go() {} };
template <class T> struct Pass {
    typedef Step<T> Step;
    static __device__ void run(Step step) {
        if (threadIdx.x < 5) step.go();
    }
};
template <class T> __global__ void kernel() { Pass<T>::run({}); }

// a scan whose segment is as long as an argument says
__global__ void k(int* data, int length) {
    __shared__ int cells[512];
    const int span = length / 2, at = 2 * threadIdx.x - (threadIdx.x & (span - 1)) + span;
    cells[at - span] = 0;
    cells[at] = data[threadIdx.x];
    for (int back = 1; back < span; back *= 2) {
        __syncthreads();  // needed
        const int sum = cells[at] + cells[at - back];
        __syncthreads();  // needed
        cells[at] = sum;
    }
    data[threadIdx.x] = cells[at];
}
void run(int* data, int length) { k<<<1, 256>>>(data, length); }

// butterflies whose size is given as a logarithm
__global__ void k(float* data, int bits) {
    extern __shared__ float cells[];
    for (int i = threadIdx.x; i < 1 << bits; i += blockDim.x) cells[i] = data[i];
    for (int half = (1 << bits) / 2; half > 0; half /= 2) {
        const int low = threadIdx.x & (half - 1), at = 2 * (threadIdx.x - low) + low;
        __syncthreads();  // needed
        const float a = cells[at], b = cells[at + half];
        cells[at] = a + b;
        cells[at + half] = a - b;
    }
    __syncthreads();
    data[threadIdx.x] = cells[threadIdx.x];
}

// data picks the row of a thread's own counters
__global__ void k(const int* in, int* out) {
    __shared__ int counts[64 * 64];
    for (int row = 0; row < 64; ++row) counts[row * 64 + threadIdx.x] = 0;
    counts[(in[threadIdx.x] & 63) * 64 + threadIdx.x] += 1;
    __syncthreads();  // needed
    for (int column = 0; column < 64; ++column) out[threadIdx.x] += counts[threadIdx.x * 64 + column];
}
void run(const int* in, int* out) { k<<<1, 64>>>(in, out); }

// a ring of totals that starts where the block's number says
__global__ void k(int* data) {
    __shared__ int totals[5];
    if (threadIdx.x < 4) totals[(blockIdx.x * 4 + threadIdx.x) % 5] = 0;
    __syncthreads();  // needed
    for (int i = 0; i < 4; ++i) atomicAdd(&totals[(blockIdx.x * 4 + i) % 5], data[threadIdx.x + i]);
    __syncthreads();  // needed
    if (threadIdx.x < 4) data[threadIdx.x] = totals[(blockIdx.x * 4 + threadIdx.x) % 5];
}

// threads that drop out of a tree keep the index that they had
__global__ void k(float* data, int width, int levels) {
    extern __shared__ float cells[];
    cells[threadIdx.x] = data[threadIdx.x];
    __syncthreads();  // needed
    int at = 2 * threadIdx.x, apart = 1, working = width / 2;
    for (int level = 0; level < levels; ++level) {
        if (threadIdx.x < working) {
            cells[at] += cells[at + apart];
            at *= 2, apart *= 2, working /= 2;
        }
        __syncthreads();
    }
    data[threadIdx.x] = cells[0];
}

// the last merge of a bitonic sort whose length is an argument
__device__ void order(int& a, int& b) { if (a > b) { const int larger = a; a = b; b = larger; } }
__global__ void k(int* data, int length) {
    __shared__ int keys[512];
    keys[threadIdx.x] = data[threadIdx.x];
    keys[threadIdx.x + 256] = data[threadIdx.x + 256];
    __syncthreads();
    for (int apart = length / 2; apart > 0; apart /= 2) {
        const int at = 2 * threadIdx.x - (threadIdx.x & (apart - 1));
        order(keys[at], keys[at + apart]);
        __syncthreads();  // needed
    }
    __syncthreads();
    data[threadIdx.x] = keys[threadIdx.x];
}
