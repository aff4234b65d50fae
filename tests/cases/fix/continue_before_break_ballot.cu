// launch: grid=2 block=128 n=150
// Lanes that continue must not be named in the ballot that a later break takes.
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    unsigned sum = 0;
    for (int i = 0; i < 4; ++i) {
        sum += __ballot(in[g + i] % 2);
        if (in[g + i] % 5 == 1) continue;
        if (in[g + i] % 7 == 1) break;
    }
    out[g] = sum;
}
