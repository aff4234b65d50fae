// launch: grid=2 block=64 n=100
namespace blockwide { __device__ int sum(int* s, int v) { s[threadIdx.x] = v; __syncthreads(); return s[0] + s[63]; } }
namespace serial { __device__ int sum(int* s, int v) { return s[0] + v; } }
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    int v = blockwide::sum(s, in[i]);
    using namespace serial;
    if (i < n) v += sum(s, v);
    out[i] = v;
}
