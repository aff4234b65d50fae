// A helper that holds a barrier and returns a value is called under the bounds check.
__device__ int next_value(int* ring, int value, bool active) {
    if (active) ring[threadIdx.x] = value;
    __syncthreads();
    return active ? ring[(threadIdx.x + 1) % blockDim.x] : 0;
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int ring[128];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    ring[threadIdx.x] = -1;  // marks the end of the data
    __syncthreads();
    int next = next_value(ring, i < n ? in[i] : 0, i < n);
    if (i < n) {
        out[i] = next < 0 ? 5000 : next - in[i];
    }
}
