// launch: grid=2 block=64 n=5
// A recursive helper with barriers goes to a different depth in each thread.
__device__ int spread(int* row, int value, int depth) {
    if (depth == 0) return value;
    row[threadIdx.x] = value;
    __syncthreads();  //! exit-before-barrier: threads recurse to different depths; have the whole block make the call
    const int other = row[blockDim.x - 1 - threadIdx.x];
    __syncthreads();  //! exit-before-barrier: threads recurse to different depths; have the whole block make the call
    return other + 2 * spread(row, value + other, depth - 1);  //! exit-before-barrier: threads recurse to different depths; have the whole block make the call
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[64];
    const int gid = blockIdx.x * blockDim.x + threadIdx.x;
    out[gid] = spread(row, in[gid], 1 + threadIdx.x % n);
}
