// launch: grid=1 block=64 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int v[64];
    const int t = threadIdx.x, far = t + 16, near = t + 8;
    v[t] = in[t];
    __syncthreads();
    if (t < 32) {
        v[t] += v[far];
        v[t] += v[near];
    }
    if (t == 0) out[0] = v[0];
}
