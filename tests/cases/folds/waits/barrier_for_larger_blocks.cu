// launch: grid=2 block=32 n=200
#define THREADS 32
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int s[THREADS];
    const int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    for (int o = THREADS / 2; o > 0; o >>= 1) {
        if (t < o) s[t] += s[t + o];
        if (o > 32) __syncthreads();
    }
    if (t == 0) out[0] = s[0];
}
void run(const int* in, int* out) { kernel<<<2, THREADS>>>(in, out, 3); }
