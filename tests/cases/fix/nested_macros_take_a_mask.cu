// launch: grid=2 block=128 n=150
// Macros that some lanes skip get a mask parameter, in the arm for old devices too.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 200
#define COUNT(test) __popc(__ballot(test))
#else
#define COUNT(test) (test)
#endif
#define TALLY(sum, limit)        \
    sum += COUNT(sum > (limit)); \
    sum += COUNT(sum % 2)

__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int value = in[g];
    TALLY(value, 3);
    if (value % 3) {
        TALLY(value, n);
        value += COUNT(value > 500);
    }
    out[g] = value;
}
