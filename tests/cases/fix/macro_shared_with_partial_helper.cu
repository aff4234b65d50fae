// launch: grid=2 block=128 n=150
// One macro serves a helper that all lanes call and one that only some do.
#define COUNT(test) __popc(__ballot(test))
__device__ int whole(int value) { return value + COUNT(value > 500); }
__device__ int some(int value) { return COUNT(value % 2); }

__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int value = whole(in[g]);
    if (value % 3) value += some(value);
    out[g] = value;
}
