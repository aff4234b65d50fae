// Captain rows and member rows each wait at their own barrier in the two arms of an if/else.
template <int TEAM>
__device__ int trade(int (*board)[32], int v) {
  const int x = threadIdx.x, y = threadIdx.y;
  if (TEAM > 1) {
    const bool captain = y % TEAM == 0;
    int pot = 0;
    if (captain) {
      pot = 2 * v;
      board[y][x] = pot;
    } else {
      board[y][x] = v + 1;
    }
    __syncthreads();
    if (captain) {
      for (int k = 1; k < TEAM; ++k) pot += board[y + k][31 - x];
      v = pot;
    } else {
      v -= board[y - y % TEAM][x];
    }
  }
  return v;
}

__global__ void kernel(const int* in, int* out, int n) {
  __shared__ int board[4][32];
  const int g = (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out[g] = trade<2>(board, in[g]);
}
