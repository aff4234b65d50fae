// launch: grid=2 block=64 n=300
// The loop test subtracts threadIdx again, so the whole block leaves together.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[64];
    const int stride = gridDim.x * blockDim.x;
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    while (x - threadIdx.x < n) {
        tile[threadIdx.x] = x < n ? in[x] : 0;
        __syncthreads();
        if (x < n) out[x] = tile[threadIdx.x] - tile[blockDim.x - 1 - threadIdx.x];
        __syncthreads();
        x += stride;
    }
}
