// launch: grid=2 block=128 n=210
// The barrier sits under a data test inside a bounds check, with work around it at both levels.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int excess[128];
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    int score = -1;
    excess[tid] = 0;
    __syncthreads();
    if (i < n) {
        int sample = in[i];
        score = sample / 10;
        if (sample >= 250) {
            excess[tid] = sample - 250;
            __syncthreads();
            score += excess[blockDim.x - 1 - tid];
        }
        score = score * 2 + sample % 10;
    }
    out[i] = score;
}
