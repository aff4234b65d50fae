// An inclusive scan of each row of a matrix. A warp takes one row, 32 values at a time.
constexpr int BLOCK = 256;

__device__ int scan_warp(int value, int lane) {
#pragma unroll
    for (int reach = 1; reach < 32; reach *= 2) {
        const int below = __shfl_up_sync(0xffffffffu, value, reach);
        if (lane >= reach) value += below;
    }
    return value;
}

__global__ void scan_rows(const int* matrix, int* prefixes, int rows, int columns) {
    const int t = threadIdx.x, lane = t % 32;
    const int row = (blockIdx.x * BLOCK + t) / 32;
    if (row >= rows) return;

    int carry = 0;
    for (int first = 0; first < columns; first += 32) {
        const int column = first + lane;
        const int prefix = scan_warp(column < columns ? matrix[row * columns + column] : 0, lane);
        if (column < columns) prefixes[row * columns + column] = carry + prefix;
        carry += __shfl_sync(0xffffffffu, prefix, 31);
    }
}

void launch_scan_rows(const int* matrix, int* prefixes, int rows, int columns) {
    scan_rows<<<(rows * 32 + BLOCK - 1) / BLOCK, BLOCK>>>(matrix, prefixes, rows, columns);
}
