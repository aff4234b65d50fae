// The local that crosses the guarded barrier hides an outer variable that is used afterwards.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int scaled[128];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    int gain = in[gid] % 7 + 1;
    int level = 0;
    int gain_2;
    if (tid < n) {
        level = gain;
        gain_2 = in[gid + 512] % 5 + 10;
        scaled[tid] = in[gid] * gain_2;
    }
    __syncthreads();
    if (tid < n) {
        level += scaled[n - 1 - tid] / gain_2;
    }
    out[gid] = level * 8 + gain;
}
