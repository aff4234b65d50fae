// A helper using legacy __ballot and __all no longer compiles, and its two callers reach it with different subsets of the warp.
__device__ int note_event(unsigned callers, int* counter, bool loud) {
  const int lane = threadIdx.x & 31;
  const unsigned here = __ballot_sync(callers, 1);
  const unsigned louder = __ballot_sync(callers, loud);
  if (lane == __ffs(here) - 1) atomicAdd(counter, __popc(louder));
  const int place = __popc(here & ((1u << lane) - 1));
  return __all_sync(callers, loud) ? 100 + place : place;
}

__global__ void kernel(const int* in, int* out, int n) {
  const int g = blockIdx.x * blockDim.x + threadIdx.x;
  const int v = in[g];
  const unsigned low = __ballot_sync(0xffffffffu, v < 250);
  if (v < 250) {
    out[g] = note_event(low, &out[n], v > 20);
  } else {
    const unsigned even = __ballot_sync(~low, v % 2 == 0);
    if (v % 2 == 0) out[g] = 1000 + note_event(even, &out[n + 1], v > 600);
  }
}
