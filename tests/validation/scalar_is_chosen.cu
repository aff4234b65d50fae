// launch: --grid 1 --block 64 --arg in=256:0..999 --arg out=256:0
// expect: same: out is equal
__global__ void copy(const int* in, int* out, int n) {
    if (threadIdx.x < n) out[threadIdx.x] = in[threadIdx.x];
+   __syncthreads();
}
