// launch: --grid 1 --block 64 --arg in=256:0..999 --arg out=256:0 --arg n=40
// expect: failed: divergent barrier: thread 0 of block 0 waits at kernel.cu:5, but thread 40 has exited
__global__ void mirror(const int* in, int* out, int n) {
    __shared__ int s[64];
-   if (threadIdx.x > n - 1) return;
+   if (threadIdx.x >= n) return;
    s[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = s[n - 1 - threadIdx.x];
}
