// A reference, a pointer, an auto, an array and a struct all live across a guarded barrier.
struct Window {
    int first, last;
};

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int line[128];
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    const int* pair;
    float mean;
    int taps[3];
    Window window;
    if (i < n) {
        int& result = out[i];
        pair = in + 2 * i;
        mean = (pair[0] + pair[1]) * 0.5f;
        taps[0] = pair[0] % 4;
        taps[1] = 2;
        taps[2] = pair[1] % 4;
        window = {max(tid - 2, 0), tid};
        result = pair[0];
        line[tid] = pair[1];
    }
    __syncthreads();
    if (i < n) {
        int& result = out[i];
        for (int k = window.first; k <= window.last; ++k) result += taps[tid - k] * line[k];
        result += (int)(mean * 4) - pair[1];
    }
}
