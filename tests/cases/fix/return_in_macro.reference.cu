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
    const bool active = i < n;
    if (active) s[tid] = in[i];
    __syncthreads();
    if (!active) return;
    out[i] = s[63 - tid];
}
