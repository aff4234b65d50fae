// Only the threads in range reach a counting barrier, so only they may vote.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    int value = 0;
    if (i < n) {
        value = in[i];
        row[tid] = value;
    }
    int small = __syncthreads_count(i < n && value < 500);
    if (i < n) {
        value = row[tid / 2] + small * 1000;
    }
    out[i] = value;
}
