// launch: grid=1 block=64 n=40
// The guard wraps round in 16 bits.
#include <stdint.h>
__global__ void kernel(const int* in, int* out, int n) {
    int16_t phase = threadIdx.x * 4096;
    if (phase < 8) out[threadIdx.x] = __ballot(in[threadIdx.x] & 1);
    __syncthreads();
}
