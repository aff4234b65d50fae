// launch: grid=2 block=128 n=150
// The return comes after the last barrier once the arms are merged, so it stays.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    if (t % 2) {
        row[t] = in[g];
        __syncthreads();
        out[g] = row[t - 1];
        return;
    }
    row[t] = -in[g];
    __syncthreads();
    out[g] = row[t + 1] + n;
}
