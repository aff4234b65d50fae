// launch: --grid 4 --block 64 --arg in=256:0..999 --arg out=256:0
// expect: same: out is equal
__global__ void total(const int* in, int* out) {
    __shared__ int s[64];
    int t = threadIdx.x;
    s[t] = in[blockIdx.x * 64 + t];
    __syncthreads();
    if (t < 32) {
        for (int d = 32; d > 0; d /= 2) {
-           s[t] += s[t + d];
+           int sum = s[t] + s[t + d];
+           __syncwarp();
+           s[t] = sum;
+           __syncwarp();
        }
    }
    if (t == 0) out[blockIdx.x] = s[0];
}
