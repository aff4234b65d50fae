// launch: grid=16 block=8,8 n=32
// Nothing is wrong: barriers separate the loads of each pair of tiles from their use and their reuse.
#define TILE 8

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int left[TILE][TILE], right[TILE][TILE];
    const int *a = in, *b = in + n * n;
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.x / (n / TILE) * TILE + ty;
    int col = blockIdx.x % (n / TILE) * TILE + tx;
    int dot = 0;
    for (int base = 0; base < n; base += TILE) {
        left[ty][tx] = a[row * n + base + tx];
        right[ty][tx] = b[(base + ty) * n + col];
        __syncthreads();
        for (int k = 0; k < TILE; ++k) dot += left[ty][k] * right[k][tx];
        __syncthreads();
    }
    out[row * n + col] = dot;
}
