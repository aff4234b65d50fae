// launch: grid=3 block=32 n=40
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[32];
    const int i = blockIdx.x * 32 + threadIdx.x;
    const int width = max(0, min(32, n - (int)blockIdx.x * 32));
    if (i >= n) return;
    int sum = 0;
    for (int base = 0; base < n; base += width) {
        tile[threadIdx.x] = in[base + threadIdx.x];
        __syncthreads();
        sum += tile[0];
        __syncthreads();
    }
    out[i] = sum;
}
