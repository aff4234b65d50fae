// launch: grid=2 block=64 n=100
enum Mode { ADD, SUB };
enum class Side { Left, Right };
__device__ Side pick(int* s, Mode mode, Side side) {
    s[threadIdx.x] = mode == ADD ? 1 : 2;
    __syncthreads();
    return s[63 - threadIdx.x] == 1 ? side : Side::Left;
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    if (i < n) out[i] = 1 + int(pick(s, static_cast<Mode>(in[i] & 1), in[i] > 300 ? Side::Right : Side::Left));
}
