// Each arm overwrites what the condition read, and has a local that lives across the barrier.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int box[128];
    int tid = threadIdx.x;
    int gid = blockIdx.x * blockDim.x + tid;
    int v = in[gid];
    const bool v_below_n = v < n;
    int rest;
    float rest_2;
    if (v_below_n) {
        rest = n - v;  // distance to the limit
        v += 600;
        box[tid] = v;
    } else {
        rest_2 = v * 0.5f;
        v -= 400;
        box[tid] = v;
    }
    __syncthreads();
    if (v_below_n) {
        out[gid] = box[(tid + 40) % 128] + rest;
    } else {
        out[gid] = box[(tid + 90) % 128] - (int)(rest_2 * 4);
    }
}
