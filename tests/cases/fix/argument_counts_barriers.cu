// launch: grid=2 block=64 n=100
// A guarded call passes the length that decides how many barriers the helper runs, so idle threads need it too.
__device__ void running_sum(int* row, int length) {
    for (int step = 1; step < length; step *= 2) {
        const int left = threadIdx.x >= step ? row[threadIdx.x - step] : 0;
        __syncthreads();
        row[threadIdx.x] += left;
        __syncthreads();
    }
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[64];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    row[threadIdx.x] = in[i];
    __syncthreads();
    if (i < n) running_sum(row, blockDim.x);
    __syncthreads();
    out[i] = row[63 - threadIdx.x];
}
