// launch: grid=2 block=64 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile unsigned scan[64];
    const int t = threadIdx.x, lane = t & 31;
    scan[t] = in[blockIdx.x * 64 + t];
    for (int reach = 1; reach < 32; reach *= 2)
        if (lane >= reach) scan[t] = scan[t - reach] * 3 + scan[t];
    out[blockIdx.x * 64 + t] = lane ? scan[t - 1] : 0;
}
