// Softmax along the rows of a matrix, one warp to a row.
constexpr int ROWS_PER_BLOCK = 4;

struct Larger {
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

struct Plus {
    __device__ float operator()(float a, float b) const { return a + b; }
};

template <typename Combine>
__device__ __forceinline__ float across_warp(float value, Combine combine) {
#pragma unroll
    for (int bit = 16; bit > 0; bit /= 2) value = combine(value, __shfl_xor(value, bit));
    return value;
}

__global__ void softmax(const float* logits, float* probabilities, int rows, int width) {
    const int row = blockIdx.x * ROWS_PER_BLOCK + threadIdx.y;
    if (row >= rows) return;
    logits += row * width;
    probabilities += row * width;

    float largest = -3.4e38f;
    for (int k = threadIdx.x; k < width; k += 32) largest = fmaxf(largest, logits[k]);
    largest = across_warp(largest, Larger());

    float total = 0.0f;
    for (int k = threadIdx.x; k < width; k += 32) total += expf(logits[k] - largest);
    total = across_warp(total, Plus());

    for (int k = threadIdx.x; k < width; k += 32) probabilities[k] = expf(logits[k] - largest) / total;
}

void launch_softmax(const float* logits, float* probabilities, int rows, int width) {
    const int blocks = (rows + ROWS_PER_BLOCK - 1) / ROWS_PER_BLOCK;
    softmax<<<blocks, dim3(32, ROWS_PER_BLOCK)>>>(logits, probabilities, rows, width);
}
