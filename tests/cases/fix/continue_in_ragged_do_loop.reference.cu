__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int sum = 0;
    for (int round = 0; round < 3; ++round) {
        const bool running = round == 0 || round < in[g] % 4;
        const int count = __popc(__ballot_sync(0xffffffffu, running && in[g + round] % 2));
        if (running) sum += count;
        if (running && sum % 2 == 0) sum += 10;
    }
    out[g] = sum;
}
