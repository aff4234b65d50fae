__global__ void total(const int* in, int* out) {
    int v = in[threadIdx.x];
    for (int d = 16; d > 0; d /= 2) v += __shfl_xor(v, d);
    out[threadIdx.x] = v;
}
