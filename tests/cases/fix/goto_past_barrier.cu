// launch: grid=2 block=128 n=5000
// A divide-by-zero check jumps over the barrier to a shared exit label.
__global__ void kernel(const int* in, int* out, int n) {
  __shared__ int ratio[128];
  const int t = threadIdx.x;
  const int g = blockIdx.x * blockDim.x + t;
  const int divisor = in[g] % 7;
  int answer = -1;
  ratio[t] = 0;
  if (t < 100) {
    if (divisor == 0) goto finish;
    ratio[t] = n / divisor;
  }
  __syncthreads();
  answer = ratio[(t + 37) % 128] + divisor;
finish:
  out[g] = answer;
}
