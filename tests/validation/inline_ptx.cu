// launch: --grid 1 --block 64 --arg in=256:0..999 --arg out=256:0
// expect: same: out is equal
__global__ void scan(const int* in, int* out) {
    int v = in[threadIdx.x];
    for (int d = 1; d < 32; d *= 2) {
-       asm volatile("{ .reg .u32 r; .reg .pred p; shfl.up.b32 r|p, %0, %1, 0; @p add.u32 %0, %0, r; }" : "+r"(v) : "r"(d));
+       int lane, below = __shfl_up_sync(0xffffffff, v, d);
+       asm("mov.u32 %0, %%laneid;" : "=r"(lane));
+       if (lane >= d) v += below;
    }
    out[threadIdx.x] = v;
}
