// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int s[128];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int key = in[gid];
    for (int b = 0; b < 4; ++b) {
        unsigned ones = __ballot_sync(0xffffffffu, key >> b & 1), below = (1u << lane) - 1;
        int at = key >> b & 1 ? __popc(~ones) + __popc(ones & below) : __popc(~ones & below);
        s[tid - lane + at] = key;
        key = s[tid];
    }
    out[gid] = key;
}
