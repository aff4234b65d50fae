// launch: grid=1 block=96 n=250
// A helper rounds the bound up to whole blocks, so every thread runs the same number of rounds.
__device__ int round_up(int value, int multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[96];
    const int limit = round_up(n, blockDim.x);
    int best = 0;
    for (int i = threadIdx.x; i < limit; i += blockDim.x) {
        tile[threadIdx.x] = i < n ? in[i] : 0;
        __syncthreads();
        best = max(best, tile[threadIdx.x] + tile[(threadIdx.x + 40) % blockDim.x]);
        __syncthreads();
    }
    out[threadIdx.x] = best;
}
