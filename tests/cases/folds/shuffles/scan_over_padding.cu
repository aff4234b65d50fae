// launch: grid=2 block=64 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int scan[128];
    int at = 2 * threadIdx.x - (threadIdx.x & 31);
    scan[at] = 7;
    at += 32;
    scan[at] = in[blockIdx.x * 64 + threadIdx.x];
    scan[at] += scan[at - 1];
    scan[at] += scan[at - 2];
    scan[at] += scan[at - 4];
    scan[at] += scan[at - 8];
    scan[at] += scan[at - 16];
    out[blockIdx.x * 64 + threadIdx.x] = scan[at];
}
