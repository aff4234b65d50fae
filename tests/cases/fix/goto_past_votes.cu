// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int v = in[gid], r = 0;
    if (v < 200) goto done;
    r = __ballot(v & 1);
    if (v > 700) goto done;
    r ^= __ballot(v & 2);
done:
    out[gid] = r + __all(v > 10);
}
