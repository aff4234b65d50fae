// launch: grid=1 block=32 n=4
// Ordinary C++ that a grammar misreads.
template <int N> struct Fan {};
template <class A, class B, int C> struct Pipe { __device__ void go() { __syncthreads(); } };
template <class T> __device__ void nested_argument(Pipe<T, Fan<1>, 0>& pipe) { pipe.go(); __syncthreads(); }
struct Gate { __device__ int context() const { return 0; } __device__ void flush() const; };
template <class Api> __device__ void call(int, int) { __syncthreads(); }
struct Flush;
__device__ void Gate::flush() const { call<Flush>(this->context(), 1); __syncthreads(); }
template <class T> struct Pair { T value; int count; };
__device__ void braced_assignment(const float* in, Pair<float>* out, float pivot) {
    out[0] = {(in[0] > pivot) ? in[0] : 0, (in[0] > pivot && (threadIdx.x + 1) * 4 + 1 < 9)};
    __syncthreads();
}
__global__ void kernel(const int* in, int* out, int n) { out[0] = n; }
