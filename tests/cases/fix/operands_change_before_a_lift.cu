// launch: grid=1 block=64 n=40
typedef int& Ref;
__device__ void add(Ref r) { r += 5; }
struct Adder {
    __device__ Adder(int& r) { r += 5; }
    __device__ void operator>>(int& r) { r += 5; }
};
struct Cursor {
    int* moves;
    int at;
    __device__ void operator++() { ++at, ++*moves; }
    __device__ bool operator<(int end) const { return at < end; }
};

__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    int a = t, b = t, c = t, spare = 0;
    Adder source(spare);
    if (t < n) {
        add(a);
        { Adder adder{b}; }
        source >> c;
        const int first = a * 2;
        const int second = b * 3;
        const int third = c * 4;
        __syncthreads();
        out[t] = first + second + third;
    }
    if (t < n)
        for (Cursor cursor = {out + 64 + t, 0}; cursor < 3; ++cursor) __syncthreads();
}
