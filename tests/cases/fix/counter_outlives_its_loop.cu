// launch: grid=1 block=64 n=20
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int i = 0, j;
    if (t < n) {
        for (i = 0; i < 4; ++i) __syncthreads();
    }
    for (i = i + 1; i < 6; ++i) out[t] += i;
    for (j = 0; j < 2; ++j) {
        if (t < n) {
            for (j = 0; j < 4; ++j) __syncthreads();
        }
        out[t + 64] += 1;
    }
}
