// launch: grid=1 block=64 n=40
// A method named `max` has an effect, so idle threads must not call it.
struct Log { int* c; __device__ int max(int a) const { return atomicAdd(c, 1) * 0; } };
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[64];
    int t = threadIdx.x;
    const Log log{out + 100};
    s[t] = in[t];
    if (t < 40) {
        int v = log.max(t);
        __syncthreads();
        out[t] = s[(t + 1) % 40] + v;
    }
}
