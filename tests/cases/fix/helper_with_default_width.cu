// launch: grid=2 block=64 n=0
// The helper's last parameter has a default, so a mask appended to the call would become the width.
__device__ int group_sum(int v, int width = 8);

__global__ void kernel(const int* in, int* out, int n) {
    const int g = blockIdx.x * blockDim.x + threadIdx.x;
    int v = group_sum(in[g], 2);
    if (threadIdx.x % 16 < 8) v = group_sum(v);
    __syncthreads();
    out[g] = v;
}

__device__ int group_sum(int v, int width) {
    for (int bit = width / 2; bit > 0; bit /= 2) v += __shfl_xor(v, bit, width);
    return v;
}
