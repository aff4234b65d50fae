// launch: grid=2 block=64 n=3
// The condition declares the variable that the arm uses on both sides of the barrier.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[64];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    row[t] = 0;
    if (int rest = in[g] % n) {
        row[t] = rest * 10;
    }
    __syncthreads();
    if (int rest = in[g] % n) {
        out[g] = row[63 - t] + rest;
    }
}
