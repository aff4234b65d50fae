// launch: grid=2 block=64 n=100
struct Wide { int low, high; };
template <class T> struct Packed { typedef T Type; };
template <> struct Packed<long> { typedef Wide Type; };

template <class T> __device__ typename Packed<T>::Type mirrored(int* cells, typename Packed<T>::Type own) {
    typename Packed<T>::Type result = own;
    cells[threadIdx.x] = own.low;
    __syncthreads();
    result.high += cells[63 - threadIdx.x];
    return result;
}

template <class T> __device__ void step(const int* in, int* out, int n) {
    __shared__ int cells[64];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    cells[threadIdx.x] = 0;
    __syncthreads();
    if (i < n) {
        typename Packed<T>::Type own = ((const Wide*)in)[i];
        alignas(16) int scale = in[i] % 5;
        typename Packed<T>::Type other = mirrored<T>(cells, own);
        out[i] = other.high * scale + own.low;
    };
}

__global__ void kernel(const int* in, int* out, int n) { step<long>(in, out, n); }
