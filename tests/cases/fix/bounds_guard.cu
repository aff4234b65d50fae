// launch: grid=2 block=128 n=200
// The whole body, barrier included, sits under the bounds check.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    int tid = threadIdx.x;
    int i = blockIdx.x * blockDim.x + tid;
    if (i < n) {
        row[tid] = in[i];
        __syncthreads();
        out[i] = row[tid] + (tid > 0 ? row[tid - 1] : 0);
    }
}
