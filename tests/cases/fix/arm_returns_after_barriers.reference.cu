// The readers' arm returns, so its barriers pair with those that the writers reach after it.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int post[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    if (t >= 64) post[t] = in[g];
    __syncthreads();
    if (t < 64) {
        out[g] = post[t + 64];
        return;
    }
    out[g] = -post[191 - t];
}
