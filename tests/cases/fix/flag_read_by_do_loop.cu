// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int changed[4];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int w = tid / 32, v = in[gid], rounds = 0;
    do {
        changed[w] = 0;
        if (v > 3) { v /= 2; changed[w] = 1; }
        ++rounds;
    } while (changed[w]);
    out[gid] = v + rounds * 10;
}
