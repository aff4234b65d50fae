// launch: grid=2 block=64 n=200
// Inner masks count on a lane having exited. A fix that puts the return off must take that lane out of them.
__global__ void kernel(const int* in, int* out, int n) {
    const unsigned tid = threadIdx.x, gid = blockIdx.x * blockDim.x + tid;
    const unsigned x = in[gid];
    unsigned acc = x;
    __shared__ volatile unsigned s2[96];
    for (unsigned i = tid; i < 96; i += blockDim.x) s2[i] = 0;
    __shared__ volatile unsigned s8[96];
    for (unsigned i = tid; i < 96; i += blockDim.x) s8[i] = 0;
    __shared__ volatile unsigned s11[96];
    for (unsigned i = tid; i < 96; i += blockDim.x) s11[i] = 0;
    __shared__ volatile unsigned s14[96];
    for (unsigned i = tid; i < 96; i += blockDim.x) s14[i] = 0;
    __syncthreads();
    if (tid < 33) {
        if (tid % 2 == 0) {
            s2[tid] = (x + tid * 5u);
            s2[tid] += s2[tid ^ 8];
            acc += s2[tid ^ 8];
            auto v3 = (acc ^ tid * 9u);
            if ((v3 ^ v3 * 8u) % 5 == 1) { out[gid] = acc; return; }
        }
        unsigned v4 = (tid + acc * 7u);
        acc = acc * 5u + (__all(tid < 33) != 0);
    } else {
        acc = acc * 5u + __ballot(x % 4 == 1);
        auto v5 = (tid ^ acc * 2u);
        acc = acc * 5u + (__all(tid / 32 == 1) != 0);
    }
    for (unsigned i6 = 0; i6 < x % 3; ++i6) {
        for (unsigned i7 = 0; i7 < x % 3; ++i7) {
            if ((tid ^ acc * 5u) % 11 == 1) { out[gid] = acc; return; }
            s8[tid] = (acc + acc * 7u);
            s8[tid] += s8[tid ^ 4];
            acc += s8[tid ^ 4];
            acc = acc * 5u + __shfl(acc, __ffs(__ballot(1)) - 1);
        }
        acc = acc * 5u + (__any((x >> 1) % 4 != 0) != 0);
    }
    if (tid % 2 == 0) {
        acc = acc * 5u + (__all(tid % 2 == 0) != 0);
        if (x % 2 == 1) {
            s11[tid] = (tid ^ acc * 5u);
            s11[tid] += s11[tid ^ 8];
            acc += s11[tid ^ 8];
            acc = acc * 5u + (__all(x % 4 == 1) != 0);
        }
        acc = acc * 3u + (tid ^ x * 8u);
    } else {
        acc = acc * 5u + __ballot((acc >> 1) % 5 != 0);
        const unsigned v12 = (tid + x * 8u);
        if (tid < 33) {
            acc = acc * 5u + __ballot(tid < 55);
            acc = acc * 3u + (v12 ^ v12 * 5u);
            s14[tid] = (v12 + tid * 3u);
            acc += s14[tid ^ 8];
        } else {
            acc = acc * 5u + __ballot(x % 2 == 1);
            acc = acc * 3u + (acc ^ tid * 4u);
        }
    }
    acc = acc * 3u + (acc + x * 4u);
    out[gid] = acc;
}
