// Threads outside the product matrix return before the loop over tiles.
constexpr int DEPTH = 24, STEP = 8;

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int left[8][STEP], right[STEP][16];
    const int w = n, h = 6;
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    const bool active = x < w && y < h;
    int sum = 0;
    for (int base = 0; base < DEPTH; base += STEP) {
        if (active) {
            for (int k = 0; k < STEP; ++k) {
                if (threadIdx.x == 0) left[threadIdx.y][k] = in[y * DEPTH + base + k];
                if (threadIdx.y == 0) right[k][threadIdx.x] = in[1024 + (base + k) * w + x];
            }
        }
        __syncthreads();
        if (active) {
            for (int k = 0; k < STEP; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        }
        __syncthreads();
    }
    if (!active) return;
    out[y * w + x] = sum;
}
