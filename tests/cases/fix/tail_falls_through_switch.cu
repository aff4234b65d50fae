// launch: grid=2 block=128 n=200
__device__ void tail(volatile int* s, int t, int size) {
    switch (size) {
    case 64: s[t] += s[t + 32];
    case 32: s[t] += s[t + 16];
    case 16: s[t] += s[t + 8];
    case 8: s[t] += s[t + 4];
    }
}
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[128];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    s[tid] = in[gid];
    __syncthreads();
    if (tid < 32) tail(s, tid, n > 100 ? 64 : 32);
    __syncthreads();
    out[gid] = s[lane];
}
