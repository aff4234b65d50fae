// launch: grid=2 block=64 n=600
// Only some builds have the returns, so the mask behind them is declared ahead of the `#if`.
__device__ int odd_peers(int v, int n) {
#ifndef UNCHECKED
    if (v >= n) return 0;
#endif
#ifdef SKIP_SMALL
    if (v < 100) return 1;
#endif
    return __popc(__ballot(v & 1));
}

__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    out[gid] = odd_peers(in[gid], n);
}
