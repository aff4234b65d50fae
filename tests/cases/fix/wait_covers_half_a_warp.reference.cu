__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[128];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    unsigned half = lane < 16 ? 0xffffu : 0xffff0000u;
    s[tid] = in[gid];
    __syncwarp(half); __syncwarp();
    out[gid] = s[tid ^ 16];
}
