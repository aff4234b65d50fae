// launch: grid=1 block=64 n=40
using Ref = int&;

__global__ void kernel(const int* in, int* out, int n) {
    if (threadIdx.x < n) {
        Ref cell = out[in[threadIdx.x]];
        __syncthreads();  //! conditional-barrier: the reference `cell` cannot be declared first and bound later; move the declaration above the guard, or below the last barrier
        cell = 1;
    }
}
