// launch: grid=2 block=128 n=300
// A ballot in a ragged strided loop takes __activemask() to mean every lane that is still looping.
#define PRESENT() __activemask()

template <int KINDS>
__device__ void tally_kinds(const int* data, int len, int (&tally)[KINDS]) {
  for (int i = threadIdx.x; i < len; i += blockDim.x) {
    int v = data[i];
    if (v & 1) v = data[v] + 1;
    for (int c = 0; c < KINDS; ++c)
      tally[c] += __popc(__ballot_sync(PRESENT(), v % KINDS == c));
  }
}

__global__ void kernel(const int* in, int* out, int n) {
  int tally[3] = {0, 0, 0};
  tally_kinds(in + blockIdx.x * n, n, tally);
  if (threadIdx.x % 32 == 0)
    for (int c = 0; c < 3; ++c) atomicAdd(&out[blockIdx.x * 3 + c], tally[c]);
}
