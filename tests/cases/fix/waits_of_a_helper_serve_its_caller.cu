// launch: grid=2 block=32 n=5
__device__ int from_neighbour(volatile int* cells, int value) {
    cells[threadIdx.x] = value;
    return cells[threadIdx.x ^ 1];
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int cells[32], chosen;
    int sum = 0;
    for (int round = 0; round < n; ++round) {
        if (threadIdx.x == round) chosen = in[round];
        const int value = chosen + threadIdx.x;
        sum += from_neighbour(cells, value);
    }
    out[blockIdx.x * 32 + threadIdx.x] = sum;
}
