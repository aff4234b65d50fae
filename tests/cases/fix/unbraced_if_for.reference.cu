// A scan loop with barriers is the unbraced body of a thread-dependent if.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int prefix[128];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    int sum = in[gid];
    for (int reach = 1; reach < n; reach *= 2) {
        if (tid < n) prefix[tid] = sum;
        __syncthreads();
        if (tid < n && tid >= reach) sum += prefix[tid - reach];
        __syncthreads();
    }
    if (tid >= n)
        sum = -sum;
    out[gid] = sum;
}
