// launch: grid=1 block=64 n=40
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cells[64];
    const int t = threadIdx.x;
    const int role = in[t] % 2;
    if (role == 0) {
        cells[t] = t;
        __syncthreads();
        out[t] = cells[63 - t];
    }
    if (role == 1) {
        cells[t] = -t;
        __syncthreads();
        out[t] = 2 * cells[63 - t];
    }
}
