// The shared array is declared inside the divergent branch that holds its barrier.
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int* matrix = in + blockIdx.x * 64;
    int* transposed = out + blockIdx.x * blockDim.x;
    __shared__ int tile[8][9];  // one column of padding
    if (tid < 64) {
        tile[tid / 8][tid % 8] = matrix[tid] * n;
    }
    __syncthreads();
    if (tid < 64) {
        transposed[tid] = tile[tid % 8][tid / 8];
    } else {
        transposed[tid] = -1;
    }
}
