// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int v = in[gid], r = v > 400 ? __ballot(v & 1) : 0;
    out[gid] = r + __shfl_xor(r, 1);
}
