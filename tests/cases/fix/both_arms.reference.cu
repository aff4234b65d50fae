// Each arm of a data-dependent branch votes and shuffles among its own lanes.
__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    int v = in[gid];
    int result;
    const unsigned mask = __ballot_sync(0xffffffffu, v < 500);
    if (v < 500) {
        unsigned side = __ballot_sync(mask, v >= 0);
        result = v - __shfl_sync(mask, v, __ffs(side) - 1);
    } else {
        unsigned side = __ballot_sync(~mask, v >= 0);
        result = v + __shfl_sync(~mask, v, 31 - __clz(side)) * __popc(side);
    }
    out[gid] = result;
}
