__global__ void kernel(const int* in, int* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int large = 0;
    if (blockIdx.x * blockDim.x < n) {  // every lane of a warp takes the branch, or none does
        large = __popc(__ballot_sync(0xffffffffu, i < n && in[i] > 500));
    }
    __syncthreads();
    out[i] = large;
}
