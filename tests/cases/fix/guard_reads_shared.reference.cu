// The guard around the barrier reads a shared word that the arm then overwrites.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int height[128];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    int slope = 0;
    height[tid] = in[gid];
    __syncthreads();
    const bool too_high = height[tid] > n;
    if (too_high) {
        height[tid] = n - tid;
    }
    __syncthreads();
    if (too_high) {
        slope = height[tid] - height[(tid + 37) % blockDim.x];
    }
    out[gid] = slope;
}
