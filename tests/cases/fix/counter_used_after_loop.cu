// launch: grid=1 block=96 n=250
// A strided loop with barriers ends unevenly, and its counter is stored afterwards.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int chunk[96];
    const int tid = threadIdx.x;
    int dot = 0;
    int i;
    for (i = tid; i < n; i += blockDim.x) {
        chunk[tid] = in[i];
        __syncthreads();
        dot += chunk[tid] * chunk[tid / 2];
        __syncthreads();
    }
    out[2 * tid] = dot;
    out[2 * tid + 1] = i;  // where the next batch resumes
}
