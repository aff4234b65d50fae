// launch: grid=2 block=64 n=3
struct Shape {
    int sizes[8];
    __device__ int size(int axis) const { return sizes[axis]; }
};

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int cells[64];
    Shape shape;
    shape.sizes[0] = 100;
    shape.sizes[1] = n;
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    int total = in[i] % 2 ? shape.size(0) : 0;
    for (int round = 0; round < shape.size(1); ++round) {
        cells[threadIdx.x] = total;
        __syncthreads();
        total += cells[63 - threadIdx.x];
        __syncthreads();
    }
    out[i] = total;
}
