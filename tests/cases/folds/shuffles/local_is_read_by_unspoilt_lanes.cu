// launch: grid=2 block=64 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int v[64];
    const int t = threadIdx.x;
    v[t] = in[blockIdx.x * 64 + t];
    __syncthreads();
    int sum = v[t];
    if (t < 32) {
        v[t] = sum = sum + v[t + 16];
        v[t] = sum = sum + v[t + 8];
        v[t] = sum = sum + v[t + 4];
    }
    __syncthreads();
    if (t < 4) out[blockIdx.x * 64 + t] = sum;
}
