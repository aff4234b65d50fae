// C = A B in tiles. The width and the depth are whole tiles; the number of rows is free.
template <typename T, int TILE>
__global__ void matmul(const T* a, const T* b, T* c, int rows, int depth, int width) {
    __shared__ T a_tile[TILE][TILE];
    __shared__ T b_tile[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    const int rows_here = min(TILE, rows - (int)blockIdx.y * TILE);
    if (row >= rows) return;

    T sum = 0;
    for (int base = 0; base < depth; base += TILE) {
        a_tile[y][x] = a[row * depth + base + x];
        // The rows that are left share the loading of B.
        for (int k = y; k < TILE; k += rows_here) b_tile[k][x] = b[(base + k) * width + column];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < TILE; ++k) sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    c[row * width + column] = sum;
}

void launch_matmul(const float* a, const float* b, float* c, int rows, int depth, int width) {
    matmul<float, 16><<<dim3(width / 16, (rows + 15) / 16), dim3(16, 16)>>>(a, b, c, rows, depth, width);
}
