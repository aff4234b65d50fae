// launch: grid=1 block=32 n=32 smem=256
template <typename T> struct Scratch {
    __device__ T* get() { return (T*)0; }
};
template <> struct Scratch<int> {
    __device__ int* get() { extern __shared__ int raw_int[]; return raw_int; }
};
template <> struct Scratch<float> {
    __device__ float* get() { extern __shared__ float raw_float[]; return raw_float; }
};

template <typename T> __device__ T neighbour(T rain) {
    Scratch<T> scratch;
    volatile T* cell = scratch.get();
    cell[threadIdx.x] = rain;
    return cell[threadIdx.x ^ 1];
}

__global__ void kernel(const int* in, int* out, int n) {
    out[threadIdx.x] = neighbour(in[threadIdx.x]);
}
