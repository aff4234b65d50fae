__global__ void kernel(const int* in, int* out, int n) {
    int sum = in[threadIdx.x];
    for (int bit = 16; bit > 0; bit /= 2) {
        int other;
        asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 0x1f, 0xffffffff;" : "=r"(other) : "r"(sum), "r"(bit));
        sum += other;
    }
    out[threadIdx.x] = sum;
}
