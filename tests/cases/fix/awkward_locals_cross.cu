// launch: grid=1 block=64 n=40
constexpr int K = 1;
struct cell {
    int value;
};
template <int N> __device__ int get() { return N; }
__device__ int next(int x) { return x + 1; }
__device__ int twice(int x) { return x * 2; }

struct Window {
    int Width;
    __device__ void close() { Width = 0; }
    __device__ void visit(int* out) {
        if (threadIdx.x < Width) {
            close();
            __syncthreads();
            *out += 1;
        }
    }
};

__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    if (t < n) {
        constexpr int K = 5;
        int cell = in[t];
        const long& widened = in[in[t]];
        const int& negated = -in[t];
        int (*step)(int) = in[t] & 1 ? next : twice;
        __syncthreads();
        out[t] = get<K>() + cell + widened + negated + step(t);
    }
    cell last = {get<K>()};
    out[t + 64] = last.value;
    Window window = {n};
    window.visit(out + t);
}
