// launch: grid=2 block=64 n=0
// Every warp goes round as one, but only while the tile is whole warps and the flag is off.
#define TILE 256
constexpr bool kSkipsSmall = false;

__device__ int odd_peers(int v) { return __popc(__ballot(v & 1)); }

__global__ void kernel(const int* in, int* out, int n) {
    for (int i = threadIdx.x; i < TILE; i += blockDim.x) {
        int v = in[blockIdx.x * TILE + i];
        if (!kSkipsSmall || v > 100) out[blockIdx.x * TILE + i] = odd_peers(v);
    }
}
