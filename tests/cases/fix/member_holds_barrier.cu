// launch: grid=2 block=96 n=700
// A member function that holds a barrier is called by only the threads with small values.
struct Tally {
    int* bins;

    __device__ int add_and_count(int bin) {
        atomicAdd(&bins[bin], 1);
        __syncthreads();
        return bins[bin];
    }
};

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int bins[16];
    const int gid = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x < 16) bins[threadIdx.x] = 0;
    __syncthreads();
    Tally tally = {bins};
    const int value = in[gid];
    if (value < n) {
        out[gid] = tally.add_and_count(value % 16);
    }
}
