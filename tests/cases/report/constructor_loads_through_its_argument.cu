// launch: grid=2 block=64 n=100
struct First {
    const int value;
    __device__ First(const int* from) : value(*from) {}
};

__global__ void kernel(const int* in, int* out, int n) {
    if (threadIdx.x >= n) return;
    const First first(in + in[threadIdx.x]);
    __syncthreads();  //! exit-before-barrier: `first` cannot be declared first and assigned later; move the declaration above the guard, or below the last barrier
    out[threadIdx.x] = first.value;
}
