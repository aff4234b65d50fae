// Sums each row of a narrow matrix. A warp takes one row at a time.
constexpr int BLOCK = 256;

__global__ void row_sum(const float* matrix, float* sums, int rows, int columns) {
    __shared__ volatile float shares[BLOCK + 16];
    const int t = threadIdx.x, lane = t % 32;
    const int warps = gridDim.x * BLOCK / 32;

    for (int row = (blockIdx.x * BLOCK + t) / 32; row < rows; row += warps) {
        float sum = 0;
        for (int column = lane; column < columns; column += 32) sum += matrix[row * columns + column];
        shares[t] = sum;
        shares[t] = sum = sum + shares[t + 16];
        shares[t] = sum = sum + shares[t + 8];
        shares[t] = sum = sum + shares[t + 4];
        shares[t] = sum = sum + shares[t + 2];
        shares[t] = sum = sum + shares[t + 1];
        if (lane == 0) sums[row] = sum;
    }
}

void launch_row_sum(const float* matrix, float* sums, int rows, int columns, int blocks) {
    row_sum<<<blocks, BLOCK>>>(matrix, sums, rows, columns);
}
