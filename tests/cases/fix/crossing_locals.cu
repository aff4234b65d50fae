// launch: grid=2 block=128 n=190
// A reference, a pointer, an auto, an array and a struct all live across a guarded barrier.
struct Window {
    int first, last;
};

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int line[128];
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    if (i < n) {
        int& result = out[i];
        const int* pair = in + 2 * i;
        auto mean = (pair[0] + pair[1]) * 0.5f;
        int taps[3] = {pair[0] % 4, 2, pair[1] % 4};
        Window window = {max(tid - 2, 0), tid};
        result = pair[0];
        line[tid] = pair[1];
        __syncthreads();
        for (int k = window.first; k <= window.last; ++k) result += taps[tid - k] * line[k];
        result += (int)(mean * 4) - pair[1];
    }
}
