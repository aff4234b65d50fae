// launch: grid=2 block=64 n=0
// Nothing is wrong: the legacy names occur only in arms meant for HIP and for toolkits before CUDA 9.
#ifdef __HIP_PLATFORM_AMD__
#define __shfl_xor_sync(mask, value, bit) __shfl_xor(value, bit)
#define __ballot_sync(mask, pred) __ballot(pred)
#endif

#if CUDART_VERSION < 9000
#define BROADCAST(value, from) __shfl(value, from)
#else
#define BROADCAST(value, from) __shfl_sync(0xffffffffu, value, from)
#endif

__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    int v = in[gid];
    int low = v;
    for (int bit = 16; bit > 0; bit >>= 1)
        low = min(low, __shfl_xor_sync(0xffffffffu, low, bit));
    int owner = __ffs(__ballot_sync(0xffffffffu, v == low)) - 1;
    out[gid] = BROADCAST(gid, owner) * 1000 + v - low;
}
