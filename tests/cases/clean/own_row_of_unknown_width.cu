// launch: grid=2 block=64 n=4 smem=1024
__global__ void kernel(const int* in, int* out, int n) {
    extern __shared__ int pool[];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    volatile int* mine = pool + tid * n;
    for (int k = 0; k < n; ++k) mine[k] = 0;
    for (int k = 0; k < 9; ++k) mine[in[gid * 9 + k] % n] += k;
    for (int k = 1; k < n; ++k) mine[k] += mine[k - 1];
    out[gid] = mine[n - 1] + mine[0];
}
