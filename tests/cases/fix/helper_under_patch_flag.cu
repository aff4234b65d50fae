// launch: grid=4 block=192 n=768
// A template helper holding two barriers is called only for the patches of a block whose rule is non-zero.
constexpr int PATCH = 48;

template <bool Mirror>
__device__ void mix_patch(int* patch, int k, int rule) {
  const int other = patch[Mirror ? PATCH - 1 - k : (k + 7 * rule) % PATCH];
  __syncthreads();
  patch[k] += Mirror ? 2 * other : other;
  __syncthreads();
}

__global__ void kernel(const int* in, int* out, int n) {
  __shared__ int field[4 * PATCH];
  const int g = blockIdx.x * blockDim.x + threadIdx.x;
  const int k = threadIdx.x % PATCH;
  int* patch = field + threadIdx.x / PATCH * PATCH;
  const int rule = in[4096 + g / PATCH] % 3;
  patch[k] = in[g];
  __syncthreads();
  if (rule != 0) {
    mix_patch<false>(patch, k, rule);
    mix_patch<true>(patch, k, rule);
  }
  out[g] = patch[(k + 1) % PATCH];
}
