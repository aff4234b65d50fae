// launch: grid=2 block=128 n=6
// The trip count comes from per-thread data, but it is settled in shared memory behind a barrier before the loop reads it.
__global__ void kernel(const int* in, int* out, int n) {
  __shared__ int laps;
  __shared__ int ring[128];
  const int t = threadIdx.x;
  const int g = blockIdx.x * blockDim.x + t;
  int v = in[g];
  if (t == 0) laps = 1;
  __syncthreads();
  if (t % 50 == 0) atomicMax(&laps, v % n);
  __syncthreads();
  for (int lap = 0; lap < laps; ++lap) {
    ring[t] = v;
    __syncthreads();
    v += ring[(t + 45) % 128];
    __syncthreads();
  }
  out[g] = v;
}
