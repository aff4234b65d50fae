// launch: grid=2 block=64 n=0
// A macro that votes is used by whole warps and under a branch, with an argument that advances a pointer.
#define LANES_WITH(pred) __popc(__ballot(pred))

__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    const int* cursor = in + 4 * gid;
    int score = LANES_WITH(*cursor++ > 500);
    int kind = *cursor++;
    if (kind % 4 != 0) {
        score += 40 * LANES_WITH(*cursor++ < 250);
    }
    score += 1600 * LANES_WITH(score & 1);
    out[gid] = score + *cursor;
}
