enum Mode { ADD, SUB };
enum class Side { Left, Right };
__device__ Side pick(int* s, Mode mode, Side side, bool active = true) {
    if (active) s[threadIdx.x] = mode == ADD ? 1 : 2;
    __syncthreads();
    if (!active) return {};
    return s[63 - threadIdx.x] == 1 ? side : Side::Left;
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    const auto outcome = pick(s, i < n ? static_cast<Mode>(in[i] & 1) : Mode(), i < n ? (in[i] > 300 ? Side::Right : Side::Left) : Side(), i < n);
    if (i < n) out[i] = 1 + int(outcome);
}
