// launch: --grid 1 --block 32 --arg p=32:0..9 --arg n=0
// expect: not-run: no edit runs
__global__ void k(int* p, int n) {
-   p[threadIdx.x] = n ? __shfl(p[threadIdx.x], 0) : -1;
+   p[threadIdx.x] = n ? __shfl_sync(0xffffffff, p[threadIdx.x], 1) : -1;
}
