// A guarded call passes the length that decides how many barriers the helper runs, so idle threads need it too.
__device__ void running_sum(int* row, int length, bool active = true) {
    for (int step = 1; step < length; step *= 2) {
        int left;
        if (active) left = threadIdx.x >= step ? row[threadIdx.x - step] : 0;
        __syncthreads();
        if (active) row[threadIdx.x] += left;
        __syncthreads();
    }
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[64];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    row[threadIdx.x] = in[i];
    __syncthreads();
    running_sum(row, blockDim.x, i < n);
    __syncthreads();
    out[i] = row[63 - threadIdx.x];
}
