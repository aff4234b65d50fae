// A member function that holds a barrier is called by only the threads with small values.
struct Tally {
    int* bins;

    __device__ int add_and_count(int bin, bool active) {
        if (active) atomicAdd(&bins[bin], 1);
        __syncthreads();
        return active ? bins[bin] : 0;
    }
};

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int bins[16];
    const int gid = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x < 16) bins[threadIdx.x] = 0;
    __syncthreads();
    Tally tally = {bins};
    const int value = in[gid];
    const int count = tally.add_and_count(value % 16, value < n);
    if (value < n) {
        out[gid] = count;
    }
}
