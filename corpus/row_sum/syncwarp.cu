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
        __syncwarp();
        sum = sum + shares[t + 16];
        __syncwarp();
        shares[t] = sum;
        __syncwarp();
        sum = sum + shares[t + 8];
        __syncwarp();
        shares[t] = sum;
        __syncwarp();
        sum = sum + shares[t + 4];
        __syncwarp();
        shares[t] = sum;
        __syncwarp();
        sum = sum + shares[t + 2];
        __syncwarp();
        shares[t] = sum;
        __syncwarp();
        sum = sum + shares[t + 1];
        __syncwarp();
        shares[t] = sum;
        if (lane == 0) sums[row] = sum;
        __syncwarp();
    }
}

void launch_row_sum(const float* matrix, float* sums, int rows, int columns, int blocks) {
    row_sum<<<blocks, BLOCK>>>(matrix, sums, rows, columns);
}
