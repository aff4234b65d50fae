// Normalizes each row to zero mean and unit variance, one block to a row and one thread to a column.
constexpr int BLOCK = 256;

// The sum of `value` over the first `count` threads, returned to each of them.
__device__ float block_sum(float* scratch, float value, int count) {
    const int t = threadIdx.x;
    scratch[t] = value;
    __syncthreads();
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        if (t < half && t + half < count) scratch[t] += scratch[t + half];
        __syncthreads();
    }
    return scratch[0];
}

__global__ void layer_norm(const float* input, const float* gain, float* output, int width) {
    __shared__ float sums[BLOCK], squares[BLOCK];
    const int column = threadIdx.x;
    if (column < width) {
        const int i = blockIdx.x * width + column;
        const float value = input[i];
        const float centred = value - block_sum(sums, value, width) / width;
        const float variance = block_sum(squares, centred * centred, width) / width;
        output[i] = gain[column] * centred / sqrtf(variance + 1e-5f);
    }
}

void launch_layer_norm(const float* input, const float* gain, float* output, int rows, int width) {
    layer_norm<<<rows, BLOCK>>>(input, gain, output, width);
}
