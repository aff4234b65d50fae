__global__ void first_lanes(int* out) {
    if (threadIdx.x & 31 == 0) out[threadIdx.x / 32] = 1;
}
