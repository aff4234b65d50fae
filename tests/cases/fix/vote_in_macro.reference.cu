// A macro that votes is used by whole warps and under a branch, with an argument that advances a pointer.
#define LANES_WITH(pred, mask) __popc(__ballot_sync(mask, pred))

__global__ void kernel(const int* in, int* out, int n) {
    int gid = blockIdx.x * blockDim.x + threadIdx.x;
    const int* cursor = in + 4 * gid;
    int score = LANES_WITH(*cursor++ > 500, 0xffffffffu);
    int kind = *cursor++;
    const unsigned mask = __ballot_sync(0xffffffffu, kind % 4 != 0);
    if (kind % 4 != 0) {
        score += 40 * LANES_WITH(*cursor++ < 250, mask);
    }
    score += 1600 * LANES_WITH(score & 1, 0xffffffffu);
    out[gid] = score + *cursor;
}
