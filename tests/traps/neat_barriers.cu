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
