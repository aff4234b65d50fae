// Some threads return from a helper before its barrier and go on to the kernel's barrier.
__device__ int folded_product(const int* row, int length) {
    __shared__ int copy[128];
    const int tid = threadIdx.x;
    if (tid < length) {
        copy[tid] = row[tid];
    }
    __syncthreads();
    if (tid >= length) return -7;
    return copy[tid] * copy[length - 1 - tid];
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int products[128];
    const int tid = threadIdx.x;
    products[tid] = folded_product(in + blockIdx.x * n, n);
    __syncthreads();
    out[blockIdx.x * blockDim.x + tid] = products[(tid + 45) % blockDim.x];
}
