#include "ring.cuh"

__global__ void pass_on(const int* in, int* out, int n) {
    __shared__ int ring[128];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] = from_neighbour(ring, in[i]);
    }
}
