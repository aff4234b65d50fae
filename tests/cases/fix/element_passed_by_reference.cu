// launch: grid=2 block=128 n=150
// Idle threads have the address of an element, though not its value.
__device__ void add_neighbour(int* cells, int cell, int value, int& sum) {
    cells[cell] = value;
    __syncthreads();
    sum += cells[cell / 2];
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int sums[2] = {0, 0};
    if (g < n) {
        sums[1] = t;
        add_neighbour(row, t, in[g], sums[1]);
    }
    out[g] = sums[1];
}
