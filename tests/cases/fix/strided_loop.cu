// launch: grid=1 block=128 n=300
// The last round of a strided loop runs in only some threads.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    int tid = threadIdx.x;
    for (int i = tid; i < n; i += blockDim.x) {
        row[tid] = in[i];
        __syncthreads();
        out[i] = row[tid] + row[tid / 3];
        __syncthreads();
    }
    __syncthreads();
    out[n + tid] = row[127 - tid];
}
