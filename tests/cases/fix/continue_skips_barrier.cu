// launch: grid=2 block=96 n=5
// Threads with a weak sample skip the rest of a round, barriers included, with continue.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int strongest[96];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    int total = 0;
    strongest[tid] = 0;
    __syncthreads();
    for (int frame = 0; frame < n; ++frame) {
        const int sample = in[frame * 256 + gid];
        if (sample < 300) continue;
        strongest[tid] = max(strongest[tid], sample);
        __syncthreads();
        total += sample - strongest[(tid + 41) % blockDim.x];
        __syncthreads();
    }
    out[gid] = total;
}
