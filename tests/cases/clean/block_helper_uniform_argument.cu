// launch: grid=2 block=96 n=35
// The helper's barriers depend on a parameter that every caller keeps uniform.
__device__ int rotate(int* ring, int value, int distance) {
    if (distance != 0) {
        ring[threadIdx.x] = value;
        __syncthreads();
        value = ring[(threadIdx.x + distance) % blockDim.x];
        __syncthreads();
    }
    return value;
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int ring[96];
    const int gid = blockIdx.x * blockDim.x + threadIdx.x;
    int value = rotate(ring, in[gid], n);
    value += rotate(ring, value + threadIdx.x, blockIdx.x);
    out[gid] = rotate(ring, value, 50);
}
