// launch: grid=2 block=128 n=400
// Only lanes above a threshold run a full-mask shuffle tree, so they read lanes that skipped it and what those should supply is unstated.
__global__ void kernel(const int* in, int* out, int n) {
  __shared__ int winner[4];
  const int t = threadIdx.x;
  int merit = in[blockIdx.x * blockDim.x + t];
  if (merit > n) {
    for (int hop = 16; hop > 0; hop /= 2) {
      const int rival = __shfl_down_sync(0xffffffffu, merit, hop);  //! wrong-mask: the shuffle may read a lane that skips it; have all lanes call it, with a neutral value
      if (rival < merit) merit = rival;
    }
  }
  if (t % 32 == 0) winner[t / 32] = merit;
  __syncthreads();
  if (t == 0) out[blockIdx.x] = min(min(winner[0], winner[1]), min(winner[2], winner[3]));
}
