// launch: grid=1 block=64 n=3
__device__ unsigned behind_return(int x) {
    if (x > 500) return __ballot_sync(0xffffffffu, x & 1);
    return __ballot_sync(0xffffffffu, x & 2);
}

__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, x = in[t];
    out[t] = behind_return(x);
    if (x > 600) out[t] += __any_sync(0xffffffffu, x & 1);
    else if (x > 300) out[t] += __any_sync(0xffffffffu, x & 2);
    else out[t] += __any_sync(0xffffffffu, x & 4);
    switch (x % 3) {
    case 0: out[t] += __all_sync(0xffffffffu, x > 1); break;
    case 1: out[t] += __all_sync(0xffffffffu, x > 2); break;
    default: out[t] += __all_sync(0xffffffffu, x > 3);
    }
}
