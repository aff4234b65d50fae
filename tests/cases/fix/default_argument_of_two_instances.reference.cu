__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x, v = in[gid];
    int few = __popc(__ballot_sync(0xffffffffu, (v & 1) && v % 9 < 3));
    int many = __popc(__ballot_sync(0xffffffffu, (v & 1) && v % 9 < 7));
    out[gid] = v & 1 ? few + 100 * many : 101 * v;
}
