// launch: grid=2 block=64 n=0
// A helper takes all of `threadIdx`, which does not show that the block has rows that share a cell.
__device__ unsigned column(const dim3& place) { return place.x; }
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cells[64];
    const unsigned t = column(threadIdx);
    const int v = in[blockIdx.x * 64 + t];
    cells[t] = 0;
    __syncthreads();
    if (v & 1) cells[t] += v;
    __syncwarp();
    out[blockIdx.x * 64 + t] = cells[t ^ 4];
}
