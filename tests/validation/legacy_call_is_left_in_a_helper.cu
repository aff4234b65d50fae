// expect: failed: the rewrite does not compile: kernel.cu:1
// gpu: failed: the rewrite does not compile
__device__ int next(int v) { return __shfl_down(v, 1); }
-__global__ void shift(int* p) { p[threadIdx.x] = next(__shfl(p[threadIdx.x], 3)); }
+__global__ void shift(int* p) { p[threadIdx.x] = next(__shfl_sync(0xffffffff, p[threadIdx.x], 3)); }
