__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    const int count = __popc(__ballot_sync(0xffffffffu, in[g] % 3 && in[g] > 500));
    row[t] = g < n ? in[g + 1] : 0;
    __syncthreads();
    out[g] = (in[g] % 3 ? count : 0) + (g < n ? row[t / 2] + in[g + 1] : 0);
}
