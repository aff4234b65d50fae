// A tree reduction drops its idle threads by returning from inside the loop.
__device__ int partial[128];

__global__ void kernel(const int* in, int* out, int n) {
    int tid = threadIdx.x;
    for (int i = tid; i < n; i += blockDim.x) partial[i] = in[i];
    __syncthreads();
    bool active = true;
    for (int half = n >> 1; half > 0; half >>= 1) {
        if (active) {
            if (tid < half)
                partial[tid] += partial[tid + half];
            else
                active = false;
        }
        __syncthreads();
    }
    if (!active) return;
    if (tid == 0) out[0] = partial[0];
}
