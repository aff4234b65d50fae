// The scan's __syncwarp sits inside the lane guard, where the low lanes never reach it.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int running[96];
    int t = threadIdx.x;
    int lane = t & 31;
    int gid = blockIdx.x * blockDim.x + t;
    running[t] = in[gid];
    __syncwarp();
    for (int k = 1; k < 32; k *= 2) {
        int below = lane >= k ? running[t - k] : 0;
        __syncwarp();
        running[t] += below;
        __syncwarp();
    }
    __syncthreads();
    out[gid] = running[t | 31] - running[t];
}
