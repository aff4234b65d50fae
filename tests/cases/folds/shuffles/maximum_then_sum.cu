// launch: grid=2 block=64 n=100
#include <cfloat>
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ float cells[64];
    const int t = threadIdx.x, at = blockIdx.x * 64 + t;
    cells[t] = at < n ? in[at] : -FLT_MAX;
    __syncthreads();
    if (t < 32) {
        for (int step = 32; step > 0; step /= 2) cells[t] = fmaxf(cells[t], cells[t + step]);
    }
    __syncthreads();
    const float most = cells[0];
    __syncthreads();
    cells[t] = at < n ? most - in[at] : 0;
    __syncthreads();
    if (t < 32) {
        for (int step = 32; step > 0; step /= 2) cells[t] += cells[t + step];
    }
    if (t == 0) out[blockIdx.x] = cells[0];
}
