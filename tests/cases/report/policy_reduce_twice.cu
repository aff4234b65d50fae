// launch: grid=1 block=128 n=128
// A block reduction runs twice on one buffer. Its warp step is a member of a specialised template.
enum class Op { Max, Add };
template <Op op, typename T> struct Step;
template <typename T> struct Step<Op::Max, T> {
    static __device__ T reduce(T v) {
        for (int d = 16; d > 0; d /= 2) v = max(v, __shfl_xor_sync(0xffffffffu, v, d));
        return v;
    }
};
template <typename T> struct Step<Op::Add, T> {
    static __device__ T reduce(T v) {
        for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(0xffffffffu, v, d);
        return v;
    }
};
template <Op op, typename T> __device__ T whole_block(T v, T* slots) {
    const int lane = threadIdx.x % 32;
    v = Step<op, T>::reduce(v);
    if (lane == 0) slots[threadIdx.x / 32] = v;
    __syncthreads();
    v = lane < 4 ? slots[lane] : 0;
    return Step<op, T>::reduce(v);
}
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int slots[32];
    const int mine = in[threadIdx.x];
    const int top = whole_block<Op::Max>(mine, slots);
    const int slack = whole_block<Op::Add>(top - mine, slots);  // FAULT  //! missing-barrier: nothing in the code says which of the two should come first; put `__syncthreads()` between them
    out[threadIdx.x] = slack + top;
}
