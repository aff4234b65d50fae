// launch: grid=2 block=128 n=200
__device__ int step(volatile int* s, int i, int d) { return s[i] += s[i ^ d]; }
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[128];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    s[tid] = in[gid];
    out[gid] = step(s, tid, 1);
    out[gid] += step(s, tid, 2);
}
