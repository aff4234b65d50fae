// launch: grid=2 block=64 n=100
template <class T> struct Votes {
    static __device__ int count(T x) { return __popc(__ballot(x & 1)); }
    static __device__ int count(T x, T& odd) { return (odd = x & 1) + 100; }
};

__global__ void kernel(const int* in, int* out, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned odd, value = in[i];
    out[i] = Votes<unsigned>::count(value, odd);
    if (value > 400) out[i] += Votes<unsigned>::count(value) + odd;
}
