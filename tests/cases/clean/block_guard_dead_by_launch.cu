// launch: grid=3 block=64 n=9
// The only launch has exactly COLUMNS threads, so no thread takes the early return.
constexpr int COLUMNS = 64;

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[COLUMNS];
    const int column = threadIdx.x;
    if (column >= COLUMNS) return;
    row[column] = in[blockIdx.x * COLUMNS + column];
    __syncthreads();
    int rank = 0;
    for (int other = 0; other < COLUMNS; ++other) rank += row[other] < row[column];
    out[blockIdx.x * COLUMNS + column] = rank + n;
}

void rank_rows(const int* in, int* out, int rows, int first_rank) {
    kernel<<<rows, COLUMNS>>>(in, out, first_rank);
}
