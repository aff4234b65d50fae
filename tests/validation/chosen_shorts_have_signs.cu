// expect: differs
__global__ void negatives(const unsigned short* packed, int* out) {
    int sign = packed[threadIdx.x] >> 15;
-   if (__any(sign)) out[threadIdx.x] = __shfl_xor(sign, 1);
+   if (__any_sync(~0u, sign)) out[threadIdx.x] = __shfl_xor_sync(~0u, sign, 2);
    else out[threadIdx.x] = -1;
}
