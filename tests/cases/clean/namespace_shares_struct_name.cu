// launch: grid=1 block=64 n=64
// The trip count comes from one lane through `lib::from_lane`. An unrelated struct is also called `lib`.
namespace lib {
namespace tags { struct lib {}; }
template <typename T> __device__ T from_lane(T v, int lane) { return __shfl_sync(0xffffffffu, v, lane); }
}
__global__ void kernel(const int* in, int* out, int n) {
    const int v = in[threadIdx.x] & 7;
    const int count = lib::from_lane(v, 31);
    int sum = 0;
    for (int k = 0; k < count; ++k) sum += __popc(__ballot_sync(0xffffffffu, v > k));
    __syncthreads();
    out[threadIdx.x] = sum;
}
