// launch: grid=2 block=64 n=128
// It looks like the old volatile warp trick, but reads and writes of each step touch different cells and __syncwarp separates the steps.
__device__ void finish(volatile int* cell, int lane) {
  cell[lane] += cell[lane + 32];
  __syncwarp();
  for (int gap = 16; gap > 0; gap >>= 1) {
    if (lane < gap) cell[lane] += cell[lane + gap];
    __syncwarp();
  }
}

__global__ void kernel(const int* in, int* out, int n) {
  __shared__ volatile int cell[64];
  const int t = threadIdx.x;
  const int g = blockIdx.x * blockDim.x + t;
  cell[t] = in[g];
  cell[t] += in[n + g];
  __syncthreads();
  if (t < 32) {
    finish(cell, t);
    out[g] = cell[0] + t;
  }
}
