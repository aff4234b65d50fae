// launch: grid=2 block=128 n=256
// The _sync suffix was added without a mask argument, so it compiles with the data as the mask, and correcting the mask alone leaves the wrong operands.
template <int SPAN>
__device__ int slide(int v, int by) {
  return __shfl_down_sync(v, by, SPAN);  //! wrong-mask: the mask seems to have been left out, so the other arguments are in the wrong places too; put a mask first
}

__global__ void kernel(const int* in, int* out, int n) {
  const int g = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = in[g];
  for (int by = 8; by > 0; by /= 2) sum += slide<16>(sum, by);
  if (g % 16 == 0) out[g / 16] = sum;
}
