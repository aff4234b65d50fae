struct Range {
    int lo, hi;
    __device__ Range() {}
    __device__ Range(const int* row) : lo(row[0] - 1), hi(row[0] + 1) {}
};
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    int* mine = out + i;
    Range range;
    if (i < n) {
        *mine = in[i];
        range = Range(mine);
        s[tid] = range.lo;
    }
    __syncthreads();
    if (i < n) {
        *mine = s[63 - tid] + range.hi;
    }
}
