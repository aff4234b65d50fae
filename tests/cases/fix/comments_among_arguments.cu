// launch: grid=2 block=128 n=150
// A call that gains an argument keeps the comments in its list.
__device__ void share(int* cells, int cell, int value) {
    cells[cell] = value;
    __syncthreads();
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    if (g < n) {
        share(row,   // the tile
              /* cell */ t,
              (in[g] + 1) /* value */);
        out[g] = row[t / 2];
    }
}
