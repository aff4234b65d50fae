// launch: grid=2 block=64 n=100
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    const int* p = in + tid;
    const int* end = p + 3 * blockDim.x;
    for (; p != end; p += blockDim.x) {
        s[tid] = *p;
        __syncthreads();
        out[i] += s[63 - tid];
        __syncthreads();
    }
}
