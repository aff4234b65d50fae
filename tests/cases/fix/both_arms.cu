// launch: grid=2 block=96 n=0
// Each arm of a data-dependent branch votes and shuffles among its own lanes.
__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    int v = in[gid];
    int result;
    if (v < 500) {
        unsigned side = __ballot(v >= 0);
        result = v - __shfl(v, __ffs(side) - 1);
    } else {
        unsigned side = __ballot(v >= 0);
        result = v + __shfl(v, 31 - __clz(side)) * __popc(side);
    }
    out[gid] = result;
}
