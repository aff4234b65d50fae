struct View { const int* p; __device__ int operator*() const { return *p; } __device__ int operator+(int k) const { return p[k]; } };
struct Fix { int raw; };
__device__ Fix operator*(Fix a, Fix b) { return {a.raw * 100 / b.raw}; }
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    const Fix a{in[i]}, b{in[i] % 3};
    Fix q;
    if (b.raw != 0) {
        q = a * b;
        s[tid] = q.raw;
    }
    __syncthreads();
    if (b.raw != 0) {
        out[i] = s[63 - tid] + q.raw;
    }
}
