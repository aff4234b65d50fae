__global__ void kernel(const int* in, int* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x, other = blockIdx.x * blockDim.x + 63 - threadIdx.x;
    if (i < n) out[i] = other < n ? in[other] : 0;
}
