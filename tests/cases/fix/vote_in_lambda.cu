// launch: grid=2 block=64 n=450
// A lambda that votes is called by the whole warp and then under a guard.
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    const int v = in[g];
    auto count_above = [&](int limit) { return __popc(__ballot(v > limit)); };
    int result = count_above(n);
    if (v % 2) result += 100 * count_above(n / 2);
    __syncthreads();
    out[g] = result;
}
