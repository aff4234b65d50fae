// launch: --grid 1 --block 32 --arg in=256:0..999 --arg out=256:0 --timeout 1
// expect: sound: did not finish
__global__ void wait(volatile int* in, int* out) {
-   while (in[0] >= 0) {}
    out[threadIdx.x] = in[threadIdx.x];
}
