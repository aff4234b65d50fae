// launch: grid=2 block=64 n=100
template <class T>
__device__ int mirror(int* s, T v) {
    T next = v + 200;
    s[threadIdx.x] = next;
    __syncthreads();
    return s[63 - threadIdx.x];
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    const unsigned char* bytes = reinterpret_cast<const unsigned char*>(in);
    if (i < n) out[i] = mirror(s, bytes[4 * i]);
}
