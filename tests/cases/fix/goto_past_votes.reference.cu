__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int v = in[gid], r = 0;
    unsigned a = __ballot_sync(0xffffffffu, v >= 200), b;
    if (v < 200) goto done;
    r = __ballot_sync(a, v & 1);
    b = __ballot_sync(a, v <= 700);
    if (v > 700) goto done;
    r ^= __ballot_sync(b, v & 2);
done:
    out[gid] = r + __all_sync(0xffffffffu, v > 10);
}
