// launch: grid=2 block=128 n=0 smem=1024
// Lanes exchange values through a struct laid over dynamic shared memory, with no synchronization.
struct WarpStage {
    int keys[32];
    int ranks[32];
};

__global__ void kernel(const int* in, int* out, int n) {
    extern __shared__ int arena[];
    WarpStage* stage = reinterpret_cast<WarpStage*>(arena) + threadIdx.x / 32;
    int lane = threadIdx.x % 32;
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    int key = in[gid];
    stage->keys[lane] = key;
    int rank = 0;
    for (int other = 0; other < 32; ++other) {
        rank += stage->keys[other] < key;
    }
    stage->ranks[lane] = rank;
    out[gid] = rank * 32 + stage->ranks[31 - lane];
}
