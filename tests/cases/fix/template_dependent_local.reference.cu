// A local of type T crosses a barrier guarded by threadIdx and a template constant.
template <typename T, int WIDTH>
__device__ void mirror_difference(const int* source, int* target, T scale) {
    __shared__ T stage[WIDTH];
    T mine;
    if (threadIdx.x < WIDTH) {
        mine = source[threadIdx.x] * scale;
        stage[threadIdx.x] = mine;
    }
    __syncthreads();
    if (threadIdx.x < WIDTH) {
        target[threadIdx.x] = (int)((mine - stage[WIDTH - 1 - threadIdx.x]) * 4);
    }
}

__global__ void kernel(const int* in, int* out, int n) {
    const int base = blockIdx.x * 256;
    mirror_difference<int, 80>(in + base, out + base, n);
    mirror_difference<float, 48>(in + base + 128, out + base + 128, 0.25f);
}
