// launch: grid=2 block=128 n=128
// The guard around the barrier takes a ticket with atomicAdd, so it can be evaluated only once.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int tickets;
    __shared__ int bid[128];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    if (tid == 0) tickets = 0;
    bid[tid] = 0;
    __syncthreads();
    // There are n tickets, at least one for each thread.
    if (in[gid] > 400 && atomicAdd(&tickets, 1) < n) {
        bid[tid] = in[gid];
        __syncthreads();
        out[gid] = tickets * 1000 + bid[(tid + 50) % blockDim.x];
    }
}
