// launch: grid=1 block=64 n=40
// A local of a template type crosses the barrier, and its destructor writes.
struct Mark { int* p; __device__ Mark(int* q) : p(q) {} __device__ ~Mark() { *p += 1000; } };
template <class M> __device__ void body(const int* in, int* out) {
    __shared__ int s[64];
    int t = threadIdx.x;
    s[t] = 0;
    __syncthreads();
    if (t < 40) {
        M m(out + t);
        s[t] = in[t];
        __syncthreads();  //! conditional-barrier: `m` may have a destructor, which would run at a different time; end its scope before the barrier, or add the header of its type with `-I`
        out[t] = s[(t + 1) % 40] + 1;
    }
}
__global__ void kernel(const int* in, int* out, int n) { body<Mark>(in, out); }
