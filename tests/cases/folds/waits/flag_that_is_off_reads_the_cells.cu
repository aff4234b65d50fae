// launch: grid=2 block=32 n=200
#define VERBOSE 0
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int s[64];
    int t = threadIdx.x, sum = in[t];
    s[t] = sum;
    s[t + 32] = 0;
    s[t] = sum = sum + s[t + 16];
    if (t < 8) s[t] = sum = sum + s[t + 8];
    if (t < 4) s[t] = sum = sum + s[t + 4];
    if (VERBOSE) out[t + 1] = s[t];
    if (!t) out[0] = sum;
}
