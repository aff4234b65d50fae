// launch: grid=2 block=20 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int v[64];
    const int t = threadIdx.x;
    for (int i = t; i < 64; i += blockDim.x) v[i] = in[i];
    __syncthreads();
    int sum = v[t];
    if (t < 32) {
        v[t] = sum = sum + v[t + 16];
        v[t] = sum = sum + v[t + 8];
        v[t] = sum = sum + v[t + 4];
    }
    __syncthreads();
    out[blockIdx.x * 64 + t] = v[0];
}
