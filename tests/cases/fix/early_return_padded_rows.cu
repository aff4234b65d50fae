// launch: grid=2 block=16,8 n=200
// Threads past the end return before the barriers of a per-row maximum.
__global__ void kernel(const int* in, int* out, int n) {
  __shared__ int peak[8][16];
  const int col = threadIdx.x, row = threadIdx.y;
  const int pos = (blockIdx.x * blockDim.y + row) * blockDim.x + col;
  if (pos >= n) return;
  const int mine = in[pos];
  peak[row][col] = mine;
  __syncthreads();
  for (int gap = 8; gap > 0; gap >>= 1) {
    if (col < gap && pos + gap < n)
      peak[row][col] = max(peak[row][col], peak[row][col + gap]);
    __syncthreads();
  }
  out[pos] = peak[row][0] - mine;
}
