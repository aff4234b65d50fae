// launch: grid=2 block=64 n=0
// The default has to be spelled out before the mask, and means something else in each instance.
template <int N> struct Tile { static const int SIZE = N; };
template <class Policy> struct Counter {
    __device__ int votes(int v, int most = Policy::SIZE) { return __popc(__ballot(v % 9 < most)); }
};
template <class Policy> __device__ int count_odd(int v) {
    Counter<Policy> counter;
    if (v & 1) v = counter.votes(v);
    return v;
}
__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    out[gid] = count_odd<Tile<3>>(in[gid]) + 100 * count_odd<Tile<7>>(in[gid]);
}
