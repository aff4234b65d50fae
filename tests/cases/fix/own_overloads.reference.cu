// The file's own struct overload and double wrapper call legacy shuffles, beside a polyfill for old devices.
#if __CUDA_ARCH__ < 300
template <class T> __device__ T __shfl(T value, int from) {
    __shared__ volatile T slots[1024];
    slots[threadIdx.x] = value;
    return slots[(threadIdx.x & ~31) + (from & 31)];
}
#endif

struct Span { int begin, end; };

__device__ Span __shfl(Span s, int from) {
    s.begin = __shfl_sync(0xffffffffu, s.begin, from);
    s.end = __shfl_sync(0xffffffffu, s.end, from);
    return s;
}

__device__ double shfl_double(double x, int from) {
    int hi = __shfl_sync(0xffffffffu, __double2hiint(x), from);
    int lo = __shfl_sync(0xffffffffu, __double2loint(x), from);
    return __hiloint2double(hi, lo);
}

__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    int lane = threadIdx.x & 31;
    Span mine = {in[gid], in[gid] + in[gid + 128]};
    Span mirrored = __shfl(mine, 31 - lane);
    double weight = shfl_double(in[gid + 256] * 0.25, (lane + 5) & 31);
    out[gid] = int(weight * (mirrored.end - mirrored.begin)) + __shfl_sync(0xffffffffu, mine.end, 0);
}
