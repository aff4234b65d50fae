__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tile[128];
    int t = threadIdx.x;
    tile[t] = in[t];
    __syncwarp();  // enough, since each warp reads only its own cells
    out[t] = tile[t ^ 31];
}
