// launch: grid=2 block=128 n=40 smem=1024
__global__ void kernel(const int* in, int* out, int n) {
    extern __shared__ int pool[];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int* mine = pool + (tid / 32) * n;
    for (int i = lane; i < n; i += 32) mine[i] = in[gid / 32 * n + i];
    out[gid] = __shfl_xor(mine[n - 1 - lane], 1);
}
