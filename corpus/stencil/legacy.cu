// One explicit step of the heat equation along a rod with insulated ends.
constexpr int BLOCK = 256;

__global__ void diffuse(const float* before, float* after, int n, float rate) {
    __shared__ float tile[BLOCK + 2];
    int t = threadIdx.x + 1;
    int i = blockIdx.x * BLOCK + threadIdx.x;
    if (i < n) {
        tile[t] = before[i];
        if (t == 1) tile[0] = before[max(i - 1, 0)];
        if (t == BLOCK) tile[BLOCK + 1] = before[min(i + 1, n - 1)];
        __syncthreads();
        float right = i + 1 < n ? tile[t + 1] : tile[t];
        after[i] = tile[t] + rate * (tile[t - 1] - 2 * tile[t] + right);
    }
}

void launch_diffuse(const float* before, float* after, int n, float rate) {
    diffuse<<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(before, after, n, rate);
}
