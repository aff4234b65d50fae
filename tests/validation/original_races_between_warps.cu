// launch: --grid 1 --block 64 --arg in=256:0..999 --arg out=256:0
// expect: sound: race on shared memory
// gpu: sound: 
__global__ void mirror(const int* in, int* out) {
    __shared__ int s[64];
    int t = threadIdx.x;
    s[t] = 0;
    __syncthreads();
    if (t >= 32) s[t] = in[t];
+   if (t < 32) s[t] = in[t];
+   __syncthreads();
    out[t] = s[63 - t];
-   if (t < 32) s[t] = in[t];
}
