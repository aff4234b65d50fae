// launch: grid=1 block=64 n=0
__device__ void skip(int& i, int x) { i += (x & 1) * 64; }

__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    for (int i = t; i < 200; i += blockDim.x) {
        skip(i, in[t]);
        out[t] += i;
        __syncthreads();
    }
    if (t < n) {
        for (int k = 0; k < 6; k += n) __syncthreads();
        for (int k = n; k < 64; k *= 2) __syncthreads();
    }
    if (t < 40) out[t + 64] = 1 + __syncthreads_count(in[t] * 0.0005f);
}
