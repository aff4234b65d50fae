// launch: grid=2 block=64 n=450
// A lambda that votes is called by the whole warp and then under a guard.
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    const int v = in[g];
    auto count_above = [&](int limit, unsigned mask) { return __popc(__ballot_sync(mask, v > limit)); };
    int result = count_above(n, 0xffffffffu);
    const unsigned odd = __ballot_sync(0xffffffffu, v % 2);
    if (v % 2) result += 100 * count_above(n / 2, odd);
    __syncthreads();
    out[g] = result;
}
