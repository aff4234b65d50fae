// launch: --grid 1 --block 96 --arg p=96:0..999
// expect: same: p is equal
__global__ void relay(int* p) {
    __shared__ int s[32];
    int lane = threadIdx.x % 32, v = p[threadIdx.x];
-   v += __shfl_xor(v, 1);
+   v += __shfl_xor_sync(0xffffffff, v, 1);
    if (threadIdx.x / 32 == 1) {
        s[lane] = v;
        asm volatile("bar.arrive 1, 64;");
    } else if (threadIdx.x < 32) {
        asm volatile("bar.sync %0, %1;" : : "r"(1), "r"(64));
        v = s[31 - lane];
    }
    p[threadIdx.x] = v;
}
