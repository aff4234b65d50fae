// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    if (lane == 0) return;
    out[gid] = __shfl_sync(0xffffffffu, in[gid], 0);  //! inactive-lane-read: nothing says what the missing lanes should supply; have all lanes call it, with a neutral value
}
