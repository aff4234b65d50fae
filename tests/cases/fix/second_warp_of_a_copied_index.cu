// launch: grid=2 block=96 n=0
// To pass on all of `threadIdx` does not make the block one warp wide, with no thread in the branch.
__device__ unsigned column(const dim3& place) { return place.x; }
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cells[96];
    const unsigned t = column(threadIdx);
    int v = in[blockIdx.x * 96 + t];
    if (t / 32 == 1) {
        cells[t] = v;
        __syncthreads();
        v = cells[t ^ 1];
    }
    out[blockIdx.x * 96 + t] = v;
}
