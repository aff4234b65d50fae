// launch: grid=3 block=256 n=700
// Nothing is wrong: each level of the tree reads and writes disjoint halves and ends in a barrier.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int a[256];
    int tid = threadIdx.x;
    int gid = blockIdx.x * blockDim.x + tid;
    int v = gid < n ? in[gid] : 0;
    a[tid] = v;
    __syncthreads();
    for (int s = blockDim.x / 2; s > 0; s >>= 1) {
        if (tid < s) a[tid] += a[tid + s];
        __syncthreads();
    }
    if (gid < n) out[gid] = v - a[0] / 256;
}
