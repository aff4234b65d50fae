__device__ bool warp_any(bool p, volatile int* flag) {
    __syncwarp();
    *flag = 0;
    __syncwarp();
    if (p) *flag = 1;
    __syncwarp();
    return *flag;
}
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int flags[4];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int v = in[gid], r = 0;
    while (warp_any(v > 2, &flags[tid / 32])) { v /= 3; ++r; }
    out[gid] = r + v;
}
