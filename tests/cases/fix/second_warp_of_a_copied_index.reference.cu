__device__ unsigned column(const dim3& place) { return place.x; }
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cells[96];
    const unsigned t = column(threadIdx);
    int v = in[blockIdx.x * 96 + t];
    cells[t] = v;
    __syncthreads();
    out[blockIdx.x * 96 + t] = t / 32 == 1 ? cells[t ^ 1] : v;
}
