// launch: grid=2 block=128 n=200
// A helper that holds a barrier and returns a value is called under the bounds check.
__device__ int next_value(int* ring, int value) {
    ring[threadIdx.x] = value;
    __syncthreads();
    return ring[(threadIdx.x + 1) % blockDim.x];
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int ring[128];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    ring[threadIdx.x] = -1;  // marks the end of the data
    __syncthreads();
    if (i < n) {
        int next = next_value(ring, in[i]);
        out[i] = next < 0 ? 5000 : next - in[i];
    }
}
