// launch: grid=2 block=16,4 n=100
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[64];
    const int t = threadIdx.y * blockDim.x + threadIdx.x;
    if (t < blockDim.x * blockDim.y) {
        s[t] = in[t];
        __syncthreads();
        out[blockIdx.x * 64 + t] = s[63 - t];
    }
}
