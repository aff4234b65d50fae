__device__ void tail(volatile int* s, int t, int size) {
    for (int d = size / 2; d >= 4; d /= 2) { int o = s[t + d]; __syncwarp(); s[t] += o; __syncwarp(); }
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
