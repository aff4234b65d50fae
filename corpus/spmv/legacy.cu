// y = A x for a sparse matrix whose rows are padded to one pitch. A group of lanes shares each row.
constexpr int BLOCK = 128;

template <typename T, int GROUP>
__global__ void spmv(const int* lengths, const int* columns, const T* entries, const T* x, T* y, int rows, int pitch) {
    const int member = threadIdx.x % GROUP;
    const int groups = gridDim.x * BLOCK / GROUP;
    for (int row = (blockIdx.x * BLOCK + threadIdx.x) / GROUP; row < rows; row += groups) {
        const int first = row * pitch, end = first + lengths[row];
        T sum = 0;
        for (int k = first + member; k < end; k += GROUP) sum += entries[k] * x[columns[k]];
#pragma unroll
        for (int bit = GROUP / 2; bit > 0; bit /= 2) sum += __shfl_xor(sum, bit, GROUP);
        if (member == 0) y[row] = sum;
    }
}

void launch_spmv(const int* lengths, const int* columns, const float* entries, const float* x, float* y, int rows,
                 int pitch, int blocks) {
    spmv<float, 8><<<blocks, BLOCK>>>(lengths, columns, entries, x, y, rows, pitch);
}
