// launch: grid=2 block=128 n=150
// The copy must not move above the store to the member that it reads.
struct Stage {
    int level;
    __device__ int run(int* cells, int t, bool wanted, int value) {
        int result = 0;
        if (wanted) {
            level = value;
            const int copy = level;
            cells[t] = t;
            __syncthreads();
            result = copy + cells[t / 2];
        }
        return result;
    }
};

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    Stage stage = {0};
    out[g] = stage.run(row, t, g < n, in[g]);
}
