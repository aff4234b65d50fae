// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int best[4];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int w = tid / 32;
    if (lane == 0) best[w] = 0;
    atomicMax(&best[w], in[gid]);
    out[gid] = best[w] - in[gid];
}
