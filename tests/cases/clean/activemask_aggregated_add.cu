// launch: grid=2 block=128 n=200
// __activemask() is used in a divergent branch, but only to batch an atomic, so any grouping of lanes gives the same total.
__device__ void count_one(int* counter) {
  const unsigned together = __activemask();
  const int head = __ffs(together) - 1;
  const int members = __popc(__ballot_sync(together, 1));
  if ((threadIdx.x & 31) == head) atomicAdd(counter, members);
}

__global__ void kernel(const int* in, int* out, int n) {
  const int g = blockIdx.x * blockDim.x + threadIdx.x;
  if (g < n && in[g] % 3 == 0) count_one(&out[blockIdx.x]);
}
