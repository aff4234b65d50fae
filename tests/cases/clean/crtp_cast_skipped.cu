// launch: grid=1 block=128 n=4
// A base class calls the class that derives from it.
template <class Derived> struct Base {
    __device__ void step(int k) { static_cast<Derived*>(this)->wait(k); }
};
struct Worker : Base<Worker> {
    __device__ void wait(int) { __syncthreads(); }
};
__global__ void kernel(const int* in, int* out, int n) { Worker().step(n); }
