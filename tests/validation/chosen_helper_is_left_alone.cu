// expect: not-run: keeps a fault that the change is not about
__device__ int neighbour(volatile int* cells, int value) {
    cells[threadIdx.x] = value;
    return cells[threadIdx.x ^ 1];
}

__global__ void swap_twice(const int* in, int* out) {
    __shared__ int cells[128];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
-   out[i] = neighbour(cells, __shfl_xor(in[i], 2));
+   out[i] = neighbour(cells, __shfl_xor_sync(0xffffffffu, in[i], 2));
}
