// Functions that bear on each other in each way that a change can travel.
__host__ __device__ constexpr int width() {
    return 128;
}
constexpr int WIDTH = width();

__device__ int position() {
    return threadIdx.x;
}

__device__ void settle() {
    __syncthreads();
}

__global__ void through_a_helper(int* p) {
    if (position() < 7) __syncthreads();
}

__global__ void through_a_constant(int* p) {
    if (threadIdx.x < WIDTH) __syncthreads();
}

__global__ void through_a_launch(int* p) {
    if (threadIdx.x < 64) __syncthreads();
}

__global__ void through_a_caller(int* p) {
    if (p[threadIdx.x]) settle();
}

#define LIMIT 5

__global__ void through_a_macro(int* p) {
    // resync: ignore[conditional-barrier]
    if (threadIdx.x == 1) __syncthreads();
    if (threadIdx.x < LIMIT) __syncthreads();
}

void launch(int* p) {
    through_a_constant<<<1, 128>>>(p);
    through_a_launch<<<1, 64>>>(p);
}
