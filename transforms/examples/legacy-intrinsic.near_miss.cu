__global__ void kernel(const int* in, int* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
#if __CUDACC_VER_MAJOR__ < 9  // only a toolkit that has no _sync forms builds this arm
    out[i] = __popc(__ballot(i < n && in[i] > 500));
#else
    out[i] = __popc(__ballot_sync(0xffffffffu, i < n && in[i] > 500));
#endif
}
