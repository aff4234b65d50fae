// launch: grid=2 block=64 n=100
template <int WARPS> struct Mirror {
    __device__ int of(int* cells, int own) {
        cells[threadIdx.x] = own;
        __syncthreads();
        return cells[63 - threadIdx.x];
    }
};

template <> struct Mirror<1> {
    __device__ int of(int* cells, int own) { return own; }
};

struct TwoWarps { typedef Mirror<2> Exchange; };

template <class Traits> __device__ void step(const int* in, int* out, int n) {
    __shared__ int cells[64];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    typename Traits::Exchange exchange;
    cells[threadIdx.x] = 0;
    __syncthreads();
    if (i < n) {
        const int other = exchange.of(cells, in[i]);
        __syncthreads();
        out[i] = other;
    }
}

__global__ void kernel(const int* in, int* out, int n) { step<TwoWarps>(in, out, n); }
