// launch: grid=2 block=96 n=300
// Each of the three arms of an else-if chain has its own two barriers.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int first[96], second[96];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    if (tid < 20) {
        first[tid] = in[gid] + n;
        __syncthreads();
        second[tid] = first[tid + 70] * 2;
        __syncthreads();
        out[gid] = second[tid + 40];
    } else if (tid < 70) {
        first[tid] = in[gid] * 3;
        __syncthreads();
        second[tid] = first[tid - 20] + first[tid + 26];
        __syncthreads();
        out[gid] = second[95 - tid] + 1;
    } else {
        first[tid] = n - in[gid];
        __syncthreads();
        second[tid] = first[tid - 50] - 5;
        __syncthreads();
        out[gid] = second[tid - 70] - second[tid];
    }
}
