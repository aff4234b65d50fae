// A warp spans four rows of an 8 by 8 block, so the row guard leaves some of its lanes out of the shuffles.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row_sums[8];
    int row = blockIdx.x * 8 + threadIdx.y;
    int sum = 0;
    const unsigned mask = __ballot_sync(0xffffffffu, row < n);
    if (row < n) {
        sum = in[row * 8 + threadIdx.x];
        for (int bit = 4; bit > 0; bit >>= 1)
            sum += __shfl_xor_sync(mask, sum, bit, 8);
    }
    if (threadIdx.x == 0) row_sums[threadIdx.y] = sum;
    __syncthreads();
    out[row * 8 + threadIdx.x] = sum - row_sums[threadIdx.x];
}

void launch(const int* in, int* out, int rows) {
    kernel<<<(rows + 7) / 8, dim3(8, 8)>>>(in, out, rows);
}
