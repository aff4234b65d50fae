// launch: grid=2 block=128 n=150
// The loop's test moves into its body, where a continue would skip it.
__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int round = 0, sum = 0;
    do {
        sum += __popc(__ballot(in[g + round] % 2));
        if (sum % 2) continue;
        sum += 10;
    } while (++round < in[g] % 4);
    out[g] = sum;
}
