// launch: grid=2 block=64 n=0
// Only a memory fence separates the writes of a warp-private transpose from its reads.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tiles[2][32][33];
    int warp = threadIdx.x / 32;
    int lane = threadIdx.x % 32;
    int base = (blockIdx.x * 2 + warp) * 1024;
    for (int r = 0; r < 32; ++r) {
        tiles[warp][r][lane] = in[base + r * 32 + lane];
    }
    __threadfence_block();
    for (int r = 0; r < 32; ++r) {
        out[base + r * 32 + lane] = tiles[warp][lane][r];
    }
}
