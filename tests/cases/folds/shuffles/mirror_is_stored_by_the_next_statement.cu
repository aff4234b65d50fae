// launch: grid=2 block=64 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[64];
    int t = threadIdx.x, sum = in[t];
    s[t] = sum;
    __syncthreads();
    if (t < 32) {
        volatile int* v = s;
        sum += v[t + 32]; v[t] = sum;
        sum += v[t + 16]; v[t] = sum;
        sum += v[t + 8]; v[t] = sum;
        sum += v[t + 4]; v[t] = sum;
        sum += v[t + 2]; v[t] = sum;
        sum += v[t + 1]; v[t] = sum;
    }
    if (t == 0) out[0] = sum;
}
