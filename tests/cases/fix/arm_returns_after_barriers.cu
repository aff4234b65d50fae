// launch: grid=2 block=128 n=0
// The readers' arm returns, so its barriers pair with those that the writers reach after it.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int post[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    if (t < 64) {
        __syncthreads();
        out[g] = post[t + 64];
        return;
    }
    post[t] = in[g];
    __syncthreads();
    out[g] = -post[191 - t];
}
