// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[128];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int v = in[gid];
    if (lane < 16) { s[tid] = v; __syncwarp(); v = s[tid + 16]; }
    else { s[tid] = -v; __syncwarp(); v = s[tid - 16]; }
    out[gid] = v;
}
