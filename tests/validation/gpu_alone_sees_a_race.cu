// launch: --grid 1 --block 32 --arg in=256:0..999 --arg out=256:0
// expect: not-run: does not support the PTX instruction `brev.b32` at kernel.cu:4
// gpu: failed: racecheck
__global__ void mirror(const int* in, int* out) {
    __shared__ int s[32];
    int v, t = threadIdx.x;
    asm("brev.b32 %0, %1;" : "=r"(v) : "r"(in[t]));
    s[t] = v;
-   __syncthreads();
    out[t] = s[31 - t];
}
