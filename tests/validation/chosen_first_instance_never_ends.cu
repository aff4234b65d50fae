// expect: differs
template <bool Polls> __global__ void swap_pairs(const int* in, int* out) {
    while (Polls && blockDim.x) {}
-   out[threadIdx.x] = __shfl_xor(in[threadIdx.x], 1);
+   out[threadIdx.x] = __shfl_xor_sync(0xffffffffu, in[threadIdx.x], 2);
}

void run(const int* in, int* out, int threads) {
    swap_pairs<true><<<1, threads>>>(in, out);
    swap_pairs<false><<<1, threads>>>(in, out);
}
