// launch: grid=2 block=64 n=0
// The narrow sum differs from the wide one in just the threads where it wraps round.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ unsigned cells[64];
    const unsigned t = threadIdx.x, x = in[blockIdx.x * 64 + t], h = x * 0x9e3779b1u;
    unsigned result = h;
    if (x & 1) { cells[t] = 1; __syncthreads(); }
    cells[t] = 0;
    __syncthreads();
    if ((unsigned long long)(h + h) != 2ull * h) {
        cells[t] = x;
        __syncthreads();
        result = cells[t ^ 33];
    }
    out[blockIdx.x * 64 + t] = result;
}
