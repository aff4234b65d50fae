// launch: grid=2 block=128 n=256
// The broadcast passes the highest lane number as its mask, so only five of the 32 calling lanes are named.
struct Shape {
  static constexpr unsigned kLanes = 32;
};

template <typename S>
__device__ int from_first_lane(int v) {
  return __shfl_sync(S::kLanes - 1, v, 0);
}

__global__ void kernel(const int* in, int* out, int n) {
  const int g = blockIdx.x * blockDim.x + threadIdx.x;
  const int lane = threadIdx.x % Shape::kLanes;
  int page = 0;
  if (lane == 0) page = in[g] % 200;
  page = from_first_lane<Shape>(page);
  out[g] = in[page * 32 + lane] + page;
}
