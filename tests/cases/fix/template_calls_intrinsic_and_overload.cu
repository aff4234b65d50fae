// launch: grid=2 block=64 n=0
struct Two { int a, b; };
__device__ void operator+=(Two& sum, const Two& more) { sum.a += more.a, sum.b += more.b; }
__device__ Two __shfl_xor(const Two& two, int bits) { return {__shfl_xor(two.a, bits), __shfl_xor(two.b, bits)}; }

template <typename T>
__device__ T sum_of_four(T value) {
    for (int bits = 2; bits > 0; bits /= 2) value += __shfl_xor(value, bits);
    return value;
}

__global__ void kernel(const int* in, int* out, int n) {
    const int id = blockIdx.x * 64 + threadIdx.x;
    out[id] = sum_of_four(in[id]);
    if (in[id / 4] % 2) out[id] += sum_of_four(Two{id, in[id]}).b;
}
