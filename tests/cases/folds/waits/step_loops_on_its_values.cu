// launch: grid=1 block=64 n=200
__device__ int gcd(int a, int b) { while (a != b) { if (a > b) a -= b; else b -= a; } return a; }
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int v[64];
    const int t = threadIdx.x;
    v[t] = in[t] + 1;
    __syncthreads();
    if (t < 32) {
        v[t] = gcd(v[t], v[t + 16]);
        v[t] = gcd(v[t], v[t + 8]);
    }
    if (t == 0) out[0] = v[0];
}
