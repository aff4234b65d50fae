// launch: grid=2 block=64 n=100
template <class T> struct BlockRotate {
    static __device__ void apply(T value, T& result, T* cells) {
        cells[threadIdx.x] = value;
        __syncthreads();
        result = cells[threadIdx.x ^ 1];
    }
};

struct Add { __device__ int operator()(int a, int b) const { return a + b; } };

struct Serial {
    template <class Op> static __device__ int apply(int first, int second, Op op) { return op(first, second); }
    template <class Op> static __device__ int apply(int first, int second, int third, Op op) {
        return op(op(first, second), third);
    }
};

template <class Exchange, class T> __device__ T exchanged(T value) {
    __shared__ T cells[64];
    T result = 0;
    Exchange::apply(value, result, cells);
    return result;
}

__global__ void kernel(const int* in, int* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = exchanged<BlockRotate<int>>(in[i]);
    out[i] += Serial::apply(i, 1, Add());
}
