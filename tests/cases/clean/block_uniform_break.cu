// launch: grid=2 block=96 n=4
// The break between the barriers depends only on the round, so all threads take it together.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int heat[96];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    int next = in[gid];
    for (int round = 0; round < 16; ++round) {
        heat[tid] = next;
        __syncthreads();
        next = (heat[(tid + 1) % blockDim.x] + heat[(tid + blockDim.x - 1) % blockDim.x]) / 2;
        if (round == n - 1) break;
        __syncthreads();
    }
    out[gid] = next;
}
