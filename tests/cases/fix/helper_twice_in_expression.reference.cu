__device__ int exchange(int v, int src) {
    __shared__ volatile int scratch[128];
    __syncwarp();
    scratch[threadIdx.x] = v;
    __syncwarp();
    return scratch[(threadIdx.x & ~31) + src];
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int v = in[gid];
    v += exchange(v, lane ^ 1) + exchange(v * 3, 0);
    out[gid] = exchange(v, in[gid] & 31);
}
