__global__ void kernel(const int* in, int* out, int n) {
    if (threadIdx.x < n) out[threadIdx.x] += 17;
}
