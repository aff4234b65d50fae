// Two macros hide the barriers under the bounds check, and a third declares the kernel.
#define SYNC __syncthreads()
#define BLOCK_BARRIER() __syncthreads()
#define ENTRY(name) __global__ void name

ENTRY(kernel)(const int* in, int* out, int n) {
    __shared__ int raw[128], delta[128];
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    if (i < n) {
        raw[tid] = in[i];
    }
    SYNC;
    if (i < n) {
        delta[tid] = raw[tid] - raw[max(tid - 1, 0)];
    }
    BLOCK_BARRIER();
    if (i < n) {
        out[i] = delta[tid] - delta[max(tid - 1, 0)];
    }
}
