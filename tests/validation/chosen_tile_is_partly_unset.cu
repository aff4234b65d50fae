// expect: same: out is equal
__global__ void attract(const float* in, float* out, int n) {
    __shared__ float tile[64];
    int i = blockIdx.x * 64 + threadIdx.x;
-   if (i >= n) return;
-   tile[threadIdx.x] = in[i];
+   if (i < n) tile[threadIdx.x] = in[i];
    __syncthreads();
+   if (i >= n) return;
    out[i] = in[i] + tile[63 - threadIdx.x];
}
void run(float* a, float* b, int n) { attract<<<(n + 63) / 64, 64>>>(a, b, n); }
