// launch: grid=2 block=128 n=150
// The declarations in both conditions have to run before the ballot and the cut.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int sum = 0;
    if (int value = in[g]; value % 3) sum = __popc(__ballot(value > 500));
    row[t] = 0;
    __syncthreads();
    if (int value = in[g + 1]; g < n) {
        row[t] = value;
        __syncthreads();
        sum += row[t / 2] + value;
    }
    out[g] = sum;
}
