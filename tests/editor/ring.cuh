#pragma once
// Every thread publishes a value, and gets back its neighbour's.
__device__ int from_neighbour(int* ring, int value) {
    ring[threadIdx.x] = value; // published
    __syncthreads();
    return ring[threadIdx.x / 2];
}
