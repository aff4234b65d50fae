// launch: grid=4 block=64 n=150
// Eight lanes finish an argmax over two arrays in lock step while the others wait at a barrier.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int best[16], where[16];
    const int* row = in + blockIdx.x * n;
    int tid = threadIdx.x;
    if (tid < 16) {
        int at = tid;
        for (int i = tid + 16; i < n; i += 16)
            if (row[i] > row[at]) at = i;
        best[tid] = row[at];
        where[tid] = at;
    }
    __syncthreads();
    if (tid < 8) {
        for (int gap = 8; gap > 0; gap >>= 1) {
            if (best[tid + gap] > best[tid]) {
                best[tid] = best[tid + gap];
                where[tid] = where[tid + gap];
            }
        }
    }
    __syncthreads();
    out[blockIdx.x * blockDim.x + tid] = best[tid % 8] * 1000 + where[tid % 8];
}
