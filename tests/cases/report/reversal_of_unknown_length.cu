// launch: grid=2 block=128 n=128 smem=512
__global__ void kernel(const int* in, int* out, int n) {
    extern __shared__ int s[];
    int t = threadIdx.x, tr = n - t - 1;
    s[t] = in[t];
    out[t] = s[tr];  //! missing-barrier: nothing in the code says which of the two should come first; put `__syncthreads()` between them
}
