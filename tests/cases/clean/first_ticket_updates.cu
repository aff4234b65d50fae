// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int ticket, sum;
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    if (tid == 0) ticket = sum = 0;
    __syncthreads();
    if (atomicAdd(&ticket, 1) == 0) sum += n;
    __syncthreads();
    out[gid] = sum;
}
