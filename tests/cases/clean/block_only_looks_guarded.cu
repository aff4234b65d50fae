// launch: grid=2 block=128 n=5
// The barriers that seem guarded are outside their if, in comments, in a string or disabled.
__device__ const char advice[] = "never write if (threadIdx.x < 32) { __syncthreads(); }";

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int part[128];
    const int tid = threadIdx.x;
    part[tid] = in[blockIdx.x * 128 + tid];
    __syncthreads();
    if (tid < 64) part[tid] += part[tid + 64]; __syncthreads();
    if (tid < 32) part[tid] += part[tid + 32]; __syncthreads();
    if (tid < 16) {
        // __syncthreads();
        part[tid] += part[tid + 16]; /* __syncthreads(); */
#if 0
        __syncthreads();
        part[tid] *= 2;
#endif
    }
    __syncthreads();
    out[blockIdx.x * 128 + tid] = part[tid % 16] + advice[n];
}
