template <class T>
__device__ int mirror(int* s, T v, bool active = true) {
    if (active) {
        T next = v + 200;
        s[threadIdx.x] = next;
    }
    __syncthreads();
    if (!active) return 0;
    return s[63 - threadIdx.x];
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    const unsigned char* bytes = reinterpret_cast<const unsigned char*>(in);
    const int outcome = mirror(s, i < n ? bytes[4 * i] : (unsigned char)0, i < n);
    if (i < n) out[i] = outcome;
}
