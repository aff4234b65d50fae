__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[96];
    const int warp = tid / 32;
    if (warp == 0) s[tid] = in[i];
    else if (warp == 1) s[tid] = in[i] * 2;
    const bool selected = warp != 0 && warp != 1 && warp == 2;
    if (selected) s[tid] = in[i] * 3;
    __syncthreads();
    if (warp == 0) out[i] = s[tid + 32];
    else if (warp == 1) out[i] = s[tid + 32];
    if (selected) out[i] = s[tid - 64];
}
