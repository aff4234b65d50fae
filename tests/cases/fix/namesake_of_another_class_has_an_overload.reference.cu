__global__ void kernel(const int* in, int* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i ^ 1];
    out[i] += i + 1;
}
