// launch: grid=2 block=96 n=100
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[96];
    const int warp = tid / 32;
    if (warp == 0) { s[tid] = in[i]; __syncthreads(); out[i] = s[tid + 32]; }
    if (warp == 1) { s[tid] = in[i] * 2; __syncthreads(); out[i] = s[tid + 32]; }
    if (warp == 2) { s[tid] = in[i] * 3; __syncthreads(); out[i] = s[tid - 64]; }
}
