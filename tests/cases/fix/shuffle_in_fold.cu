// launch: grid=2 block=128 n=200
template <class... T> __device__ void sum_all(T&... vs) {
    for (int d = 16; d; d /= 2) ((vs += __shfl_xor(vs, d)), ...);
}
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int a = in[gid], b = in[gid + 256];
    sum_all(a, b);
    out[gid] = a * 2 + b;
}
