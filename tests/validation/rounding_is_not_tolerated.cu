// launch: --grid 1 --block 32 --arg in=2048:0..1e-9 --arg out=32:0 --tolerance 0
// expect: differs: out[
__global__ void sum(const float* in, float* out) {
    float total = 0;
-   for (int i = 0; i < 64; ++i) total += in[i * 32 + threadIdx.x];
+   for (int i = 63; i >= 0; --i) total += in[i * 32 + threadIdx.x];
    out[threadIdx.x] = total;
}
