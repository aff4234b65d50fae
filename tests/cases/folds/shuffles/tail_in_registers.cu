// launch: grid=2 block=64 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ float partial[64];
    const unsigned t = threadIdx.x;
    partial[t] = in[blockIdx.x * 64 + t];
    __syncthreads();
    if (t < 32) {
        volatile float* v = partial;
        v[t] += v[t + 32];
        v[t] += v[t + 16];  // halves
        v[t] += v[t + 8];
        v[t] += v[t + 4];
        v[t] += v[t + 2];
        v[t] += v[t + 1];
    }
    if (t == 0) out[blockIdx.x] = partial[0];
}
