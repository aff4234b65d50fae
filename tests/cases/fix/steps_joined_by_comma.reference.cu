__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int s[128];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    s[tid] = in[gid];
    for (int d = 1; d < 4; d *= 2) { __syncwarp(); int o = s[tid ^ d]; __syncwarp(); s[tid] += o; }
    out[gid] = s[tid];
}
