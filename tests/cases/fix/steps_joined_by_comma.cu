// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int s[128];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    s[tid] = in[gid];
    s[tid] += s[tid ^ 1], s[tid] += s[tid ^ 2];
    out[gid] = s[tid];
}
