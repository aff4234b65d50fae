// launch: grid=2 block=64 n=100
template <class T> struct Votes {
    template <class Test> __device__ int count(T x, Test test) { return __popc(__ballot(test(x))); }
    template <class Test> __device__ int count(T x, T seed, Test test) { return count(x + seed, test) + 100; }
};

struct IsOdd {
    __device__ bool operator()(int x) const { return x & 1; }
};

// Nothing instantiates this one, so `test` may well be a `T`.
template <class T, class Test> __global__ void generic(T* data, Test test) {
    if (data[threadIdx.x] > 400) data[threadIdx.x] = Votes<T>().count(data[threadIdx.x], test);
}

__global__ void kernel(const int* in, int* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (in[i] > 400) out[i] = Votes<int>().count(in[i], IsOdd());
    else out[i] = Votes<int>().count(in[i], 1, IsOdd());
}
