// launch: grid=2 block=64 n=200
#define MAX(a, b) ((a) > (b) ? (a) : (b))
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int sh[64];
    const int t = threadIdx.x;
    sh[t] = in[t];
    __syncthreads();
    if (t < 32) {
        sh[t] = MAX(sh[t], sh[t + 32]);
        sh[t] = MAX(sh[t], sh[t + 16]);
        sh[t] = MAX(sh[t], sh[t + 8]);
        sh[t] = MAX(sh[t], sh[t + 4]);
        sh[t] = MAX(sh[t], sh[t + 2]);
        sh[t] = MAX(sh[t], sh[t + 1]);
    }
    __syncthreads();
    out[t] = sh[0];
}
