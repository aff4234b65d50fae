// A loop with barriers and a local array sits inside a guard read from input, so one barrier hoisted above the guard would not do.
__global__ void kernel(const int* in, int* out, int n) {
  __shared__ int mailbox[128];
  const int t = threadIdx.x;
  const int g = blockIdx.x * blockDim.x + t;
  const bool on = in[6000 + blockIdx.x * 64 + (t & 63)] >= 300;
  int heard[3];
  for (int r = 0; r < 3; ++r) {
    if (on) mailbox[t] = in[r * n + g] + (r > 0 ? heard[r - 1] : 0);
    __syncthreads();
    if (on) heard[r] = mailbox[t ^ 64];
    __syncthreads();
  }
  if (on) {
    out[g] = heard[0] + 2 * heard[1] + 3 * heard[2];
  } else {
    out[g] = -1;
  }
}
