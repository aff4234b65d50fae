// launch: grid=2 block=64 n=40
// In no build do the two sides share a cell, so they take turns, whichever barriers each has.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int low[64], high[64];
    int t = threadIdx.x, gid = blockIdx.x * blockDim.x + t;
    if (t < n) {
        int v = in[gid] * 3;
#ifndef PLAIN
        low[t] = v;
        __syncthreads();
        out[gid] = low[n - 1 - t];
#else
        out[gid] = v;
#endif
    } else {
        high[t] = in[gid];
#ifdef DOUBLED
        __syncthreads();
        high[t] *= 2;
#endif
        __syncthreads();
        out[gid] = high[n];
    }
}
