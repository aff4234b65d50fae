// Legacy shuffles are qualified, spaced and nested, and their names also occur in a comment and a string.
__global__ void kernel(const int* in, int* out, int n) {
    const char label[] = "__shfl(x, 0, 8) then __shfl_xor(x, 1)";
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    int x = in[gid];

    // __shfl(x, 0, 8) reads the first lane of each group of eight.
    int first = ::__shfl_sync (0xffffffffu, x, 0, 8);
    int next = __shfl_down_sync (0xffffffffu, x, 1, 16);
    /* The inner __shfl_xor(x, 1) runs before the outer call. */
    int mixed = __shfl_sync(0xffffffffu, __shfl_xor_sync(0xffffffffu, x, 1) + first, 3, 4);
    int picked = ::__shfl_sync (0xffffffffu, next, __shfl_up_sync(0xffffffffu, x, 2, 8) & 7, 8);

    out[gid] = first + 3 * next + 5 * mixed + 7 * picked + label[gid % sizeof label];
}
