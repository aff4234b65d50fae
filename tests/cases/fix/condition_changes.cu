// launch: grid=2 block=128 n=500
// Each arm overwrites what the condition read, and has a local that lives across the barrier.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int box[128];
    int tid = threadIdx.x;
    int gid = blockIdx.x * blockDim.x + tid;
    int v = in[gid];
    if (v < n) {
        const int rest = n - v;  // distance to the limit
        v += 600;
        box[tid] = v;
        __syncthreads();
        out[gid] = box[(tid + 40) % 128] + rest;
    } else {
        float rest = v * 0.5f;
        v -= 400;
        box[tid] = v;
        __syncthreads();
        out[gid] = box[(tid + 90) % 128] - (int)(rest * 4);
    }
}
