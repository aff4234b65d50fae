__global__ void kernel(const int* in, int* out, int n) {
    const int i = blockIdx.x * 32 + threadIdx.x;
    if (i >= n) return;
    int sum = 0;
    for (int base = 0; base < n; base += min(32, n - (int)blockIdx.x * 32)) sum += in[base];
    out[i] = sum;
}
