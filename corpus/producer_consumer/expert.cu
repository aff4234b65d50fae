// Filters a long signal. Half of the warps fetch the next tile while the other half filter the last.
constexpr int TILE = 128;
constexpr int TAPS = 16;

__global__ void filter(const float* signal, const float* taps, float* filtered, int tiles_per_block) {
    __shared__ float stages[2][TILE + TAPS];
    const int t = threadIdx.x % TILE;
    const int first = blockIdx.x * tiles_per_block * TILE + t;

    if (threadIdx.x / TILE == 0) {
        const float* source = signal + first;
        for (int tile = 0; tile < tiles_per_block; ++tile) {
            stages[tile % 2][t] = source[tile * TILE];
            if (t < TAPS) stages[tile % 2][TILE + t] = source[(tile + 1) * TILE];
            __barrier_sync(0);  // the tile is ready
        }
    } else {
        float weights[TAPS];
#pragma unroll
        for (int k = 0; k < TAPS; ++k) weights[k] = taps[k];
        for (int tile = 0; tile < tiles_per_block; ++tile) {
            __barrier_sync(0);  // wait for the tile
            float sum = 0.0f;
#pragma unroll
            for (int k = 0; k < TAPS; ++k) sum += weights[k] * stages[tile % 2][t + k];
            filtered[first + tile * TILE] = sum;
        }
    }
}

void launch_filter(const float* signal, const float* taps, float* filtered, int tiles_per_block, int blocks) {
    filter<<<blocks, 2 * TILE>>>(signal, taps, filtered, tiles_per_block);
}
