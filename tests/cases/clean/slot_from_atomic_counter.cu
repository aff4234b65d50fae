// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int q[128];
    __shared__ int len;
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    if (tid == 0) len = 0;
    __syncthreads();
    if (in[gid] > 500) { int at = atomicAdd(&len, 1); q[at] = in[gid]; q[at] += 1; }
    __syncthreads();
    if (tid < len) atomicAdd(&out[blockIdx.x], q[tid]);
}
