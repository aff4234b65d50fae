// launch: grid=2 block=64 n=4
// A do-while loop with barriers runs once for each digit of the thread's own value.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int digit[64];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    int rest = in[gid] >> (tid % 11);
    int checksum = 1;
    do {
        digit[tid] = rest % n;
        rest /= n;
        __syncthreads();
        checksum = checksum * 5 + digit[blockDim.x - 1 - tid];
        __syncthreads();
    } while (rest > 0);
    out[gid] = checksum;
}
