// launch: grid=2 block=128 n=200
template <unsigned blockSize> __device__ void reduce(const int* in, int* out) {
    __shared__ int sdata[128];
    unsigned tid = threadIdx.x;
    int mySum = in[tid];
    sdata[tid] = mySum;
    __syncthreads();
    if (blockSize >= 256) { if (tid < 128) { sdata[tid] = mySum = mySum + sdata[tid + 128]; } __syncthreads(); }
    if (blockSize >= 128) { if (tid <  64) { sdata[tid] = mySum = mySum + sdata[tid +  64]; } __syncthreads(); }
    if (tid < 32) {
        volatile int* smem = sdata;
        if (blockSize >= 64) { smem[tid] = mySum = mySum + smem[tid + 32]; }
        if (blockSize >= 32) { smem[tid] = mySum = mySum + smem[tid + 16]; }
        if (blockSize >= 16) { smem[tid] = mySum = mySum + smem[tid +  8]; }
        if (blockSize >=  8) { smem[tid] = mySum = mySum + smem[tid +  4]; }
        if (blockSize >=  4) { smem[tid] = mySum = mySum + smem[tid +  2]; }
        if (blockSize >=  2) { smem[tid] = mySum = mySum + smem[tid +  1]; }
    }
    if (tid == 0) out[blockIdx.x] = sdata[0];
}
__global__ void kernel(const int* in, int* out, int n) { reduce<128>(in, out); }
