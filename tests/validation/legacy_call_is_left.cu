// launch: --grid 1 --block 32 --arg in=256:0..999 --arg out=256:0
// expect: failed: the rewrite does not compile
__global__ void pairs(const int* in, int* out) {
    int v = in[threadIdx.x];
-   v += __shfl_xor(v, 1);
+   v += __shfl_xor_sync(0xffffffff, v, 1);
    out[threadIdx.x] = __any(v > 900);
}
