// launch: grid=2 block=128 n=9
// Nothing is wrong: rounds alternate between two buffers, so one barrier per round is enough.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int ring[2][128];
    int tid = threadIdx.x;
    int gid = blockIdx.x * blockDim.x + tid;
    int heat = in[gid];
    for (int i = 0; i < n; ++i) {
        ring[i & 1][tid] = heat;
        __syncthreads();
        int left = ring[i & 1][(tid + 127) % 128];
        int right = ring[i & 1][(tid + 1) % 128];
        heat = (left + 2 * heat + right) / 4;
    }
    out[gid] = heat;
}
