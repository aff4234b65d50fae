// launch: grid=2 block=128 n=20
// The flag that guards the barrier is only ever a constant, but a thread-dependent branch picks it.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cell[128];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    int interior;
    if (tid < n || tid >= blockDim.x - n) {
        interior = 0;
    } else {
        interior = 1;
    }
    if (interior) {
        cell[tid] = in[gid];
        __syncthreads();
        out[gid] = cell[tid] * 3 - cell[blockDim.x - 1 - tid];
    }
}
