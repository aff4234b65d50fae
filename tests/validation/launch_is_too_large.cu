// launch: --grid 1 --block 64 --arg in=40:1 --arg out=64:0 --arg n=64
// expect: not-run: check that the launch fits
__global__ void copy(const int* in, int* out, int n) {
    if (threadIdx.x < n) out[threadIdx.x] = in[threadIdx.x];
+   __syncthreads();
}
