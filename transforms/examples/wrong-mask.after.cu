__global__ void kernel(const int* in, int* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int large = 0;
    const unsigned mask = __ballot_sync(0xffffffffu, i < n);
    if (i < n) {
        large = __popc(__ballot_sync(mask, in[i] > 500));
    }
    __syncthreads();
    out[i] = large;
}
