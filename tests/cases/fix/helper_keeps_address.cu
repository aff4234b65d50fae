// launch: grid=1 block=64 n=40
// A helper keeps the address of the bound, which then changes ahead of the barrier.
__device__ void keep(int*& p, int& v) { p = &(v); }
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[64];
    int t = threadIdx.x;
    int lim = 40;
    int* p;
    keep(p, lim);
    s[t] = 0;
    __syncthreads();
    if (t < lim) {
        s[t] = in[t];
        *p = 8;
        __syncthreads();
        out[t] = s[(t + 1) % 40] + 1;
    }
}
