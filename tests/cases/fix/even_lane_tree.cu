// launch: grid=2 block=96 n=0
// Legacy shuffles run in every second lane and, inside that branch, in every fourth.
__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    int lane = threadIdx.x & 31;
    int own = in[gid];
    int sum = own + __shfl_xor(own, 1);
    if ((lane & 1) == 0) {
        sum += __shfl_xor(sum, 2);
        if ((lane & 3) == 0) {
            sum += __shfl_xor(sum, 4);
        }
    }
    // The first lane of each group of eight now holds the group's sum.
    out[gid] = 8 * own - __shfl(sum, lane & ~7);
}
