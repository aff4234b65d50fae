// launch: grid=2 block=128 n=150
// A mask that is declared behind a uniform goto must have no initializer.
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int sum = in[g];
    if (n > 1000) goto done;
    if (sum % 3) sum += __popc(__ballot(sum > 500));
done:
    out[g] = sum;
}
