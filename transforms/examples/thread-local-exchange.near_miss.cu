__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[64];
    int pair[2];  // each thread fills both cells of its own copy
    for (int k = 0; k < 2; ++k) pair[k] = in[2 * threadIdx.x + k];
    tile[threadIdx.x] = pair[0];
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x / 2] + pair[1];
}
