// launch: grid=1 block=64 n=0
struct Base {
    __device__ unsigned lanes(int x) { return __ballot(x); }
};
struct Derived : Base {
    __device__ unsigned lanes(int x) { return Base::lanes(x) + 1; }
};

__device__ unsigned again(int depth);
__device__ unsigned descend(int depth) { return depth ? again(depth - 1) ^ __ballot(1) : 0; }
__device__ unsigned again(int depth) { return descend(depth); }

__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    Derived derived;
    if (in[t] & 1) out[t] = derived.Base::lanes(t & 2);
    out[t + 64] = descend(in[t] % 3);
    __syncthreads();
}
