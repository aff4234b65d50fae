// launch: grid=2 block=64 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int s[64];
    int t = threadIdx.x, lane = t & 31, v = in[t];
    s[t] = v;
    if (lane >= 1) { v += s[t - 1]; s[t] = v; }
    if (lane >= 2) { v += s[t - 2]; s[t] = v; }
    if (lane >= 4) { v += s[t - 4]; s[t] = v; }
    if (lane >= 8) { v += s[t - 8]; s[t] = v; }
    if (lane >= 16) { v += s[t - 16]; s[t] = v; }
    out[t] = v;
}
