// launch: grid=2 block=128 n=300
// Votes and shuffles run in a ragged loop and a data-dependent branch, but each mask is a ballot of exactly that condition.
__global__ void kernel(const int* in, int* out, int n) {
  const int base = blockIdx.x * n;
  int i = threadIdx.x;
  unsigned looping = __ballot_sync(0xffffffffu, i < n);
  while (i < n) {
    const int v = in[base + i];
    const unsigned big = __ballot_sync(looping, v >= 500);
    if (v >= 500) out[base + i] = v + __shfl_sync(big, v, __ffs(big) - 1);
    i += blockDim.x;
    looping = __ballot_sync(looping, i < n);
  }
}
