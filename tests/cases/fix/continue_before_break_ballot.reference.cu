__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    unsigned sum = 0;
    bool running = true;
    for (int i = 0; i < 4; ++i) {
        const unsigned odd = __ballot_sync(0xffffffffu, running && in[g + i] % 2);
        if (running) sum += odd;
        if (in[g + i] % 5 != 1 && in[g + i] % 7 == 1) running = false;
    }
    out[g] = sum;
}
