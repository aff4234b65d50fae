// launch: --grid 1 --block 64 --arg in=256:0..999 --arg out=256:0
// expect: failed: 
__global__ void tally(const int* in, int* out) {
    int t = threadIdx.x, seen = 0, round = 0;
    while (true) {
        int value = in[round * 64 + t];
+       unsigned mask = __activemask();
        if (++round == 4) break;
        if (value % 3 == 0) continue;
-       seen += __popc(__ballot(value > 500));
+       seen += __popc(__ballot_sync(mask, value > 500));
    }
    __syncthreads();
    out[t] = seen;
}
