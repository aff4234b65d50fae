// launch: grid=2 block=64 n=100
#define RETURN_IF_OUTSIDE(index, size) \
    do {                               \
        if ((index) >= (size)) return; \
    } while (0)
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    RETURN_IF_OUTSIDE(i, n);
    s[tid] = in[i];
    __syncthreads();
    out[i] = s[63 - tid];
}
