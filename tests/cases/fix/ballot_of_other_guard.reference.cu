__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int v = in[gid], r = 0;
    unsigned m = __ballot_sync(0xffffffffu, v > 500);
    if (v > 500) r = __popc(__ballot_sync(m, v & 1));
    __syncthreads();
    out[gid] = r;
}
