// launch: grid=2 block=64 n=0
// The mask was meant to name a group of eight, and widening it to every caller would change the vote.
__global__ void kernel(const int* in, int* out, int n) {
    const int lane = threadIdx.x % 32, g = blockIdx.x * blockDim.x + threadIdx.x;
    out[g] = __any_sync(0xffu << (lane / 8), in[g] > 900);  //! wrong-mask: the mask was meant to name a subgroup, and a wider one would change the vote; spell it out
}
