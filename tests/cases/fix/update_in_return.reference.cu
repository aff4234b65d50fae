__device__ int step(volatile int* s, int i, int d) { __syncwarp(); int o = s[i ^ d]; __syncwarp(); return s[i] += o; }
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[128];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    s[tid] = in[gid];
    out[gid] = step(s, tid, 1);
    out[gid] += step(s, tid, 2);
}
