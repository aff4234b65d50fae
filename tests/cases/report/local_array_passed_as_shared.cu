// launch: grid=2 block=128 n=200
__device__ void tree(int* buf) {
    for (int s = 64; s > 0; s >>= 1) { if (threadIdx.x < s) buf[threadIdx.x] += buf[threadIdx.x + s]; __syncthreads(); }  //! thread-local-exchange: sharing the array may let threads overwrite each other's cells
}
__global__ void kernel(const int* in, int* out, int n) {
    int buf[128];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    buf[tid] = in[gid];
    __syncthreads();
    tree(buf);
    if (tid == 0) out[blockIdx.x] = buf[0];
}
