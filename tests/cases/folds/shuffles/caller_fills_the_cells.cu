// launch: grid=2 block=32 n=200
__device__ void warp_sum(volatile int* s, int t) {
    s[t] += s[t + 16];
    s[t] += s[t + 8];
    s[t] += s[t + 4];
}
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[48];
    int t = threadIdx.x;
    s[t] = in[t];
    warp_sum(s, t);
    if (!t) out[0] = s[0];
}
