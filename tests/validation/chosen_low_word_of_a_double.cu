// expect: differs
__global__ void shift(const double* in, double* out) {
    int high = __double2hiint(in[threadIdx.x]), low = __double2loint(in[threadIdx.x]);
-   out[threadIdx.x] = __hiloint2double(__shfl_xor(high, 1), __shfl_xor(low, 1));
+   out[threadIdx.x] = __hiloint2double(__shfl_xor_sync(~0u, high, 1), __shfl_xor_sync(~0u, low, 2));
}
