// A do-while loop with barriers runs once for each digit of the thread's own value.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int digit[64];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    int rest = in[gid] >> (tid % 11);
    int checksum = 1;
    bool active = true;
    do {
        if (active) {
            digit[tid] = rest % n;
            rest /= n;
        }
        __syncthreads();
        if (active) {
            checksum = checksum * 5 + digit[blockDim.x - 1 - tid];
        }
        __syncthreads();
        active = rest > 0;
    } while (__syncthreads_or(active));
    out[gid] = checksum;
}
