__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cells[64];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    cells[threadIdx.x] = i < n ? in[2 * i] : 0;
    __syncthreads();
    if (i < n) out[i] = (in[2 * i + 1] + cells[63 - threadIdx.x]) * (in[i] % 5) + in[2 * i];
}
