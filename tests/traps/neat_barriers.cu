// A moved barrier changes no more than it has to.
// Each paragraph is a file of its own. Its rewrite has the text behind each `//!`.

// a check of the block's size, which this launch passes
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[64];
    const int width = 32;
    if (blockDim.x != width) return;
    for (int i = threadIdx.x; i < n; i += 32) { s[threadIdx.x] = in[i]; __syncthreads(); out[i] = s[0]; __syncthreads(); }
}
void go(const int* in, int* out) { kernel<<<2, 32>>>(in, out, 3); }
//! if (blockDim.x != width) return;

// references that become pointers
struct Body { float x, y, z, m; };
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ Body tile[64];
    const Body* bodies = (const Body*)in;
    int i = blockIdx.x * 64 + threadIdx.x;
    if (i < n) {
        const Body& me = bodies[i];
        int& result = out[i];
        float acc[3] = {0.f, 0.f, 0.f};
        for (int b = 0; b < n; b += 64) {
            tile[threadIdx.x] = bodies[b + threadIdx.x];
            __syncthreads();
            for (int k = 0; k < 8; ++k) acc[k % 3] += tile[k].x > me.x;
            __syncthreads();
        }
        result = acc[0] + acc[1];
    }
}
//! tile[k].x > me->x;
//! if (i < n) *result = acc[0]

// a local that would hide another
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[64];
    int t = threadIdx.x, v = 7;
    if (t < n) {
        int v = in[t];
        s[t] = v;
        __syncthreads();
        out[t] = s[n - 1 - t] + v;
    }
#ifdef LOG
    out[100 + t] = v;
#endif
}
//! inner_v = in[t];

// a break that the whole block takes
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[64];
    int t = threadIdx.x, acc = 0;
    if (t >= n) return;
    for (int k = 0; k < 4; ++k) {
        s[t] = in[k * 64 + t];
        __syncthreads();
        acc += s[t ^ 1];
        if (k * 2 > n % 5) break;
        __syncthreads();
    }
    out[t] = acc;
}
//! for (int k = 0; k < 4; ++k)
//! if (k * 2 > n % 5) break;

// arms that only declare constants
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[64];
    int t = threadIdx.x;
    if (t >= n) return;
    int v = in[t];
#ifdef BIG
    const int scale = 4;
    const int bias = 1;
#else
    const int scale = 2;
    int bias = 0;
#endif
    s[t] = v * scale + bias;
    __syncthreads();
    out[t] = s[0] * scale;
}
//! if (active) v = in[t]; #ifdef BIG const int scale = 4;
//! #endif if (active) s[t]

// an arm that loads is no constant
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[64];
    int t = threadIdx.x;
    if (t >= n) return;
#ifdef BIG
    int scale = in[t * 150];
#else
    int scale = 2;
#endif
    s[t] = in[t] * scale;
    __syncthreads();
    out[t] = s[0] * scale;
}
//! int scale; if (active) { #ifdef BIG scale = in[t * 150];

// arms that declare one pointer
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[64];
    int t = threadIdx.x;
    if (t >= n) return;
#ifdef SWAP
    const int* src = in + 64;
#else
    const int* src = in;
#endif
    s[t] = src[t];
    __syncthreads();
    out[t] = s[0] + src[t + 1];
}
//! #ifdef SWAP src = in + 64; #else src = in;

// an arm has an inner namesake of the local that crosses
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[64];
    int t = threadIdx.x;
    if (t >= n) return;
#ifdef X
    int v = in[t];
    for (int j = 0; j < 2; ++j) {
        int v = in[t + j + 1];
        out[100 + t] += v;
    }
#else
    int v = in[t] * 2;
#endif
    s[t] = v;
    __syncthreads();
    out[t] = s[0] + v;
}
//! #ifdef X v = in[t];
//! int v = in[t + j + 1];

// an arm only reads the counter
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[64];
    int t = threadIdx.x, acc = 0;
    if (t >= n) return;
    for (int k = 0; k < 4; ++k) {
        s[t] = in[k * 64 + t];
        __syncthreads();
        acc += s[t ^ 1];
#ifdef DEBUG
        out[100 + k * 64 + t] = acc;
#endif
        __syncthreads();
    }
    out[t] = acc;
}
//! for (int k = 0; k < 4; ++k)
