// launch: grid=2 block=64 n=100
template <class T> struct Widened { typedef long Type; };
template <class T> using sum_t = typename Widened<T>::Type;

template <class T> __device__ void mirror(const T* in, T* out, int n) {
    __shared__ T cells[64];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    cells[threadIdx.x] = 0;
    __syncthreads();
    if (i < n) {
        sum_t<T> own = in[i] * 3;
        cells[threadIdx.x] = in[i];
        __syncthreads();
        out[i] = own + cells[63 - threadIdx.x];
    }
}

__global__ void kernel(const int* in, int* out, int n) { mirror(in, out, n); }
