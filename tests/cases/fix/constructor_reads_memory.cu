// launch: grid=2 block=64 n=100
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
    if (i < n) {
        *mine = in[i];
        Range range(mine);
        s[tid] = range.lo;
        __syncthreads();
        *mine = s[63 - tid] + range.hi;
    }
}
