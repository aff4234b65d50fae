// launch: grid=1 block=96 n=128
// A tree reduction drops its idle threads by returning from inside the loop.
__device__ int partial[128];

__global__ void kernel(const int* in, int* out, int n) {
    int tid = threadIdx.x;
    for (int i = tid; i < n; i += blockDim.x) partial[i] = in[i];
    __syncthreads();
    for (int half = n >> 1; half > 0; half >>= 1) {
        if (tid < half)
            partial[tid] += partial[tid + half];
        else
            return;
        __syncthreads();
    }
    if (tid == 0) out[0] = partial[0];
}
