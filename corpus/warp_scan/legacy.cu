// An inclusive scan of each row of a matrix. A warp takes one row, 32 values at a time.
constexpr int BLOCK = 256;

__device__ void scan_warp(volatile int* cells, int t) {
    const int lane = t % 32;
    if (lane >= 1) cells[t] += cells[t - 1];
    if (lane >= 2) cells[t] += cells[t - 2];
    if (lane >= 4) cells[t] += cells[t - 4];
    if (lane >= 8) cells[t] += cells[t - 8];
    if (lane >= 16) cells[t] += cells[t - 16];
}

__global__ void scan_rows(const int* matrix, int* prefixes, int rows, int columns) {
    __shared__ volatile int cells[BLOCK];
    const int t = threadIdx.x, lane = t % 32;
    const int row = (blockIdx.x * BLOCK + t) / 32;
    if (row >= rows) return;

    int carry = 0;
    for (int first = 0; first < columns; first += 32) {
        const int column = first + lane;
        cells[t] = column < columns ? matrix[row * columns + column] : 0;
        scan_warp(cells, t);
        if (column < columns) prefixes[row * columns + column] = carry + cells[t];
        carry += cells[t - lane + 31];
    }
}

void launch_scan_rows(const int* matrix, int* prefixes, int rows, int columns) {
    scan_rows<<<(rows * 32 + BLOCK - 1) / BLOCK, BLOCK>>>(matrix, prefixes, rows, columns);
}
