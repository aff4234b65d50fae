// launch: grid=2 block=128 n=150
// The arm that a host compiler reads has to take the new parameter too.
#if defined(__CUDA_ARCH__)
__device__ int count(bool test) { return __popc(__ballot(test)); }
#else
__device__ int count(bool test) { return test; }
#endif

__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int value = in[g];
    if (value % 3) value += count(value > 500);
    out[g] = value;
}
