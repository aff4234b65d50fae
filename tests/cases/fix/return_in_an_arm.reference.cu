__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x, v = in[gid];
    int count = __popc(__ballot_sync(0xffffffffu, v < n && (v & 1)));
    out[gid] = v < n ? count : 0;
}
