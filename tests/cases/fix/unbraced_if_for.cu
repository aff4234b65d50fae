// launch: grid=2 block=128 n=75
// A scan loop with barriers is the unbraced body of a thread-dependent if.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int prefix[128];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    int sum = in[gid];
    if (tid < n)
        for (int reach = 1; reach < n; reach *= 2) {
            prefix[tid] = sum;
            __syncthreads();
            if (tid >= reach) sum += prefix[tid - reach];
            __syncthreads();
        }
    else
        sum = -sum;
    out[gid] = sum;
}
