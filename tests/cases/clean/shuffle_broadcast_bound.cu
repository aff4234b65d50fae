// launch: grid=2 block=128 n=5
// Full-mask shuffles run in a data-dependent loop, but the bound was broadcast from one lane and is the same across the warp.
__global__ void kernel(const int* in, int* out, int n) {
  const int g = blockIdx.x * blockDim.x + threadIdx.x;
  const int lane = threadIdx.x % warpSize;
  int v = in[g];
  int turns = 0;
  if (lane == 0) turns = v % n;
  turns = __shfl_sync(0xffffffffu, turns, 0);
  for (int k = 0; k < turns; ++k) v += __shfl_xor_sync(0xffffffffu, v, 1 << k);
  if (__any_sync(0xffffffffu, v % 40 == 0)) v -= __shfl_sync(0xffffffffu, v, 31);
  out[g] = v;
}
