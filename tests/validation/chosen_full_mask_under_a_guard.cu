// expect: failed: broken mask
__global__ void count(const int* in, int* out) {
    int seen = 0;
-   if (in[threadIdx.x] != 4321) seen = __popc(__ballot(in[threadIdx.x] & 1));
+   if (in[threadIdx.x] != 4321) seen = __popc(__ballot_sync(0xffffffff, in[threadIdx.x] & 1));
    __syncthreads();
    out[threadIdx.x] = seen;
}
