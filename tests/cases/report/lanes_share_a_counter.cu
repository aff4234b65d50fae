// launch: grid=1 block=32 n=0
// Many lanes increment one volatile word at once; no barrier can give that a meaning.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int count;
    if (threadIdx.x == 0) count = 0;
    __syncthreads();
    for (int round = 0; round < 2; ++round) {
        if ((threadIdx.x == 0) == (round == 0)) count++;
    }
    __syncthreads();
    out[threadIdx.x] = count;
}
