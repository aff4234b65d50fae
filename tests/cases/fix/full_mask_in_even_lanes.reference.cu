// A shuffle that only even lanes reach names the whole warp, while the odd lanes wait at a barrier.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int quads[32];
    int tid = threadIdx.x;
    int lane = tid & 31;
    int gid = blockIdx.x * blockDim.x + tid;
    int sum = in[gid];
    sum += __shfl_xor_sync(0xffffffffu, sum, 1);
    if ((lane & 1) == 0) {
        sum += __shfl_xor_sync(0x55555555u, sum, 2);
    }
    if ((lane & 3) == 0) quads[tid / 4] = sum;
    __syncthreads();
    out[gid] = quads[31 - tid / 4] - in[gid];
}
