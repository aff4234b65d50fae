__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    unsigned m = __ballot_sync(0xffffffffu, in[gid] > 400);
    int v = in[gid], r = v > 400 ? __ballot_sync(m, v & 1) : 0;
    out[gid] = r + __shfl_xor_sync(0xffffffffu, r, 1);
}
