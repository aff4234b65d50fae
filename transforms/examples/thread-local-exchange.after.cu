__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int firsts[2];
    int warp = threadIdx.x / 32;
    if (threadIdx.x % 32 == 0) firsts[warp] = in[threadIdx.x];
    __syncthreads();
    if (threadIdx.x == 0) out[0] = firsts[0] + firsts[1];
}
