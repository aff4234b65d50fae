__global__ void kernel(const int* in, int* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && in[i] > 500) {
        unsigned group = __activemask();  // however the lanes are grouped, the total is the same
        int leader = __ffs(group) - 1;
        if (threadIdx.x % 32 == leader) atomicAdd(out, __popc(group));
    }
}
