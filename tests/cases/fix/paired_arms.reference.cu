// The two halves of a block swap values through one barrier in each arm.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int box[128];
    int tid = threadIdx.x;
    int gid = blockIdx.x * blockDim.x + tid;
    if (tid < n / 2) {
        box[tid] = in[gid] * 2;
    } else {
        box[tid] = in[gid] + 7;
    }
    __syncthreads();
    if (tid < n / 2) {
        out[gid] = box[127 - tid] + 1;
    } else {
        out[gid] = box[127 - tid] - 1;
    }
}
