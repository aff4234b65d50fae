// launch: grid=1 block=32 n=16

struct Tide {
    template <typename T, typename Gauge, typename Pick>
    static __device__ T Crest(T level, Gauge gauge, Pick pick, int post = threadIdx.x) {
        return pick(level, __shfl_xor(level, 1)) + post;
    }
    template <typename T, typename Gauge, typename Pick>
    static __device__ T Crest(T level, T& first, Gauge gauge, Pick pick, int post = threadIdx.x) {
        first = __shfl(level, 0);
        return pick(level, __shfl_xor(level, 1)) + post;
    }
};

template <typename Pick>
__device__ int survey(int level, Pick pick, int posts) {
    int first = 0;
    if (threadIdx.x < posts) level = Tide::Crest(level, first, posts, pick);
    return level + first;
}

__global__ void kernel(const int* in, int* out, int n) {
    out[threadIdx.x] = survey(in[threadIdx.x], [](int a, int b) { return a > b ? a : b; }, n);
}
