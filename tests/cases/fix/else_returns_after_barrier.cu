// launch: grid=1 block=64 n=40
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cells[64];
    const int t = threadIdx.x;
    if (t < n) {
        cells[t] = in[t];
    } else {
        cells[t] = -1;
        __syncthreads();
        out[t] = cells[63 - t];
        return;
    }
    __syncthreads();
    out[t] = 2 * cells[63 - t];
}
