// launch: --grid 2 --block 8,4,2 --arg in=256:0..999 --arg out=256:0
// expect: same: out is equal
__global__ void trade(const int* in, int* out) {
    __shared__ int a[64], b[64];
    int t = (threadIdx.z * 4 + threadIdx.y) * 8 + threadIdx.x, i = blockIdx.x * 64 + t;
-   if (t < 20) {
-       a[t] = in[i];
-       __syncthreads();
-       b[t] = a[63 - t];
-       __syncthreads();
-   } else {
-       a[t] = -in[i];
-       __syncthreads();
-       b[t] = a[t - 20];
-       __syncthreads();
-   }
+   a[t] = t < 20 ? in[i] : -in[i];
+   __syncthreads();
+   b[t] = a[t < 20 ? 63 - t : t - 20];
+   __syncthreads();
    out[i] = b[(t + 7) % 64];
}
