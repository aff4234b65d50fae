// expect: failed: race on shared memory
__global__ void mirror(const int* in, int* out) {
    __shared__ int tile[128];
-   tile[threadIdx.x] = __shfl_xor(in[threadIdx.x], 1);
+   __syncthreads();
+   tile[threadIdx.x] = __shfl_xor_sync(0xffffffffu, in[threadIdx.x], 1);
    out[threadIdx.x] = tile[127 - threadIdx.x];
}

void run(const int* in, int* out) { mirror<<<gridSize(), 128>>>(in, out); }
