// expect: same: without regard to the order of list
#include <cuda_fp16.h>
__global__ void keep(const __half* in, float* list, int* length) {
    float v = __half2float(in[threadIdx.x]);
-   for (int d = 16; d > 0; d /= 2) v += __shfl_xor(v, d);
+   for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(0xffffffff, v, d);
    if (threadIdx.x % 3) list[atomicAdd(length, 1)] = v + threadIdx.x;
}
