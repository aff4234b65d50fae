// expect: same: p is equal
__device__ float next(float v) { return __shfl_down(v, 1); }
-__device__ int next(int v) { return __shfl_down(v, 1); }
+__device__ int next(int v) { return __shfl_down_sync(0xffffffff, v, 1); }
__global__ void shift(int* p) { p[threadIdx.x] = next(p[threadIdx.x]); }
