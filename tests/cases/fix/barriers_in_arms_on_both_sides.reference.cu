__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x, first = blockIdx.x * blockDim.x;
    out[first + t] = t < n ? in[first + n - 1 - t] * 3 : in[first + n];
}
