// launch: grid=2 block=128 n=200
// An object whose constructor and destructor both have effects lives across a guarded barrier.
struct Visit {
    int* counter;
    __device__ explicit Visit(int* where) : counter(where) { atomicAdd(counter, 1); }
    __device__ ~Visit() { atomicAdd(counter, 1000); }
    Visit(const Visit&) = delete;
};

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    if (i < n) {
        Visit visit(&out[i]);
        row[tid] = in[i] + out[i];
        __syncthreads();  //! conditional-barrier: `visit` may have a destructor, which would run at a different time; end its scope before the barrier, or add the header of its type with `-I`
        out[i] += row[tid / 2] * out[i];
    }
    out[i] *= 2;
}
