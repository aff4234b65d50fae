// launch: grid=2 block=128 n=150
// The array is only reached through a pointer after the barrier.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    if (g < n) {
        int pair[2] = {in[g], t};
        const int* chosen = &pair[t % 2];
        row[t] = t;
        __syncthreads();
        out[g] = *chosen + row[t / 2];
    }
}
