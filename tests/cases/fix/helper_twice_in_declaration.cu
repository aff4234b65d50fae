// launch: grid=2 block=128 n=200
__device__ int total(int v, volatile int* s) {
    int lane = threadIdx.x & 31;
    s[lane] = v;
    for (int d = 16; d; d /= 2) { if (lane < d) s[lane] += s[lane + d];  }
    return s[0];
}
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[4][32];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int mean = total(in[gid], s[tid / 32]) / 32, dev = in[gid] - mean, var = total(dev * dev, s[tid / 32]);
    out[gid] = var;
}
