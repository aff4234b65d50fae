// launch: --grid 1 --block 32 --arg in=32:1..9 --arg out=32:0
// expect: differs: out[0]
__global__ void k(const float* in, float* out) {
-   out[threadIdx.x] = threadIdx.x < 31 ? in[threadIdx.x] : -3e38f;
+   out[threadIdx.x] = threadIdx.x < 31 ? in[threadIdx.x] + 1 : -3e38f;
}
