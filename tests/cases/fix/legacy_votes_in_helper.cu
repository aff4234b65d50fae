// launch: grid=2 block=128 n=256
// A helper using legacy __ballot and __all no longer compiles, and its two callers reach it with different subsets of the warp.
__device__ int note_event(int* counter, bool loud) {
  const int lane = threadIdx.x & 31;
  const unsigned here = __ballot(1);
  const unsigned louder = __ballot(loud);
  if (lane == __ffs(here) - 1) atomicAdd(counter, __popc(louder));
  const int place = __popc(here & ((1u << lane) - 1));
  return __all(loud) ? 100 + place : place;
}

__global__ void kernel(const int* in, int* out, int n) {
  const int g = blockIdx.x * blockDim.x + threadIdx.x;
  const int v = in[g];
  if (v < 250) {
    out[g] = note_event(&out[n], v > 20);
  } else if (v % 2 == 0) {
    out[g] = 1000 + note_event(&out[n + 1], v > 600);
  }
}
