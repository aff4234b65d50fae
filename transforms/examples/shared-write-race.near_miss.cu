__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int found;
    if (threadIdx.x == 0) found = 0;
    __syncthreads();
    if (in[threadIdx.x] > n) found = 1;  // every writer stores the same value
    __syncthreads();
    if (threadIdx.x == 0) out[0] = found;
}
