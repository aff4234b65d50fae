// launch: grid=1 block=64 n=4
// `box` is shared memory, seen through a cast to a reference. Thread 0 publishes a value and all threads read it.
struct Box { int limit; int cell[64]; };
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int raw[65];
    auto& box = reinterpret_cast<Box&>(raw);
    if (threadIdx.x == 0) box.limit = (in[threadIdx.x] & 3) + 1;
    __syncthreads();
    int v = in[threadIdx.x];
    for (int r = 0; r < box.limit; ++r) {
        box.cell[threadIdx.x] = v;
        __syncthreads();
        v += box.cell[63 - threadIdx.x];
        __syncthreads();
    }
    out[threadIdx.x] = v;
}
