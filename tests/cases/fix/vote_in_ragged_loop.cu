// launch: grid=2 block=128 n=333
// Only part of a warp reaches the vote in the last round of a strided loop, and a barrier follows.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int bright[4];
    const int* row = in + blockIdx.x * n;
    int tid = threadIdx.x;
    int count = 0;
    for (int i = tid; i < n; i += blockDim.x) {
        count += __popc(__ballot(row[i] > 600));
    }
    if (tid % 32 == 0) bright[tid / 32] = count;
    __syncthreads();
    int total = bright[0] + bright[1] + bright[2] + bright[3];
    out[blockIdx.x * blockDim.x + tid] = total * 1000 + count;
}
