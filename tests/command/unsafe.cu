__global__ void count_set(const int* in, int* out) {
    unsigned votes = __ballot_sync(0xffffffffu, in[threadIdx.x]);
    if (threadIdx.x & 31 == 0) out[threadIdx.x / 32] = __popc(votes);
}
