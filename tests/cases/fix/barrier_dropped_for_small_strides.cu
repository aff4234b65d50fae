// launch: grid=2 block=256 n=0
// The reduction skips its barrier once the remaining strides fit in one warp.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int gaps[256];
    int tid = threadIdx.x;
    int gid = blockIdx.x * blockDim.x + tid;
    int step = in[gid + 1] - in[gid];
    gaps[tid] = step < 0 ? -step : step;
    __syncthreads();
    for (int stride = blockDim.x / 2; stride > 0; stride >>= 1) {
        if (tid < stride) gaps[tid] += gaps[tid + stride];
        if (stride > 32) __syncthreads();
    }
    if (tid == 0) out[blockIdx.x] = gaps[0];
}
