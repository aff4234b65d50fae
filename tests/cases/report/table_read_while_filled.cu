// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int lut[256];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    for (int i = tid; i < 256; i += blockDim.x) lut[i] = in[i] * 2;
    out[gid] = lut[in[gid] & 255];  //! missing-barrier: nothing in the code says which of the two should come first; put `__syncthreads()` between them
}
