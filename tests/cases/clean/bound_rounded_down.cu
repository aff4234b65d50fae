// launch: grid=2 block=64 n=200
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    const int whole = n - n % blockDim.x;
    for (int k = tid; k < whole; k += blockDim.x) {
        s[tid] = in[k];
        __syncthreads();
        out[i] += s[63 - tid];
        __syncthreads();
    }
}
