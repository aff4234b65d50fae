// Each step has a __syncwarp after it, but its reads still race with its own writes.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[64];
    int t = threadIdx.x;
    s[t] = in[blockIdx.x * 64 + t] * in[1024 + t];
    __syncthreads();
    if (t < 32) {
        s[t] += s[t + 32];
        __syncwarp();
        int other = s[t + 16];
        __syncwarp();
        s[t] += other;
        __syncwarp();
        other = s[t + 8];
        __syncwarp();
        s[t] += other;
        __syncwarp();
        other = s[t + 4];
        __syncwarp();
        s[t] += other;
        __syncwarp();
    }
    if (t == 0) out[blockIdx.x] = s[0] + s[1] + s[2] + s[3];
}
