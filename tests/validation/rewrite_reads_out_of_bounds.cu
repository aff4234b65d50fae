// launch: --grid 1 --block 64 --arg in=40:1 --arg out=64:0
// expect: failed: thread 40 of block 0 reads element 40 of `in`, which has 40, at kernel.cu:2
__global__ void pad(const int* in, int* out) {
+   int v = in[threadIdx.x];
+   out[threadIdx.x] = threadIdx.x < 40 ? v : 0;
-   out[threadIdx.x] = threadIdx.x < 40 ? in[threadIdx.x] : 0;
}
