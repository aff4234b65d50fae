// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int r = 0;
    unsigned m = __any_sync(0xffffffffu, gid < n);
    if (gid < n) r = __shfl_sync(m, in[gid], 0);
    __syncthreads();
    out[gid] = r;
}
