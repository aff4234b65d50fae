__global__ void kernel(const int* in, int* out, int n) { out[threadIdx.x] = in[threadIdx.x]; }
