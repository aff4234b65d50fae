// launch: grid=1 block=64 n=16
// Threads leave a mutual recursion at different depths, so no edit of one level makes its barrier uniform.
__device__ void spread(int* cell, int reach);

__device__ void widen(int* cell, int reach) {
    if (reach < 64 && threadIdx.x >= reach) spread(cell, reach);  //! conditional-barrier: threads recurse to different depths; have the whole block make the call
}

__device__ void spread(int* cell, int reach) {
    cell[threadIdx.x] += reach;
    __syncthreads();
    widen(cell, reach * 2);
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cell[64];
    cell[threadIdx.x] = in[threadIdx.x];
    widen(cell, n / 4);
    out[threadIdx.x] = cell[threadIdx.x];
}
