// launch: --grid 2 --block 64 --arg in=256:0..999 --arg out=256:0
// expect: same: out is equal
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;

__global__ void totals(const int* in, int* out) {
    __shared__ int sums[8];
    cg::thread_block block = cg::this_thread_block();
    auto tile = cg::tiled_partition<8>(block);
    int v = in[blockIdx.x * 64 + block.thread_rank()];
-   for (int d = 4; d > 0; d /= 2) v += __shfl_xor(v, d);
+   v = cg::reduce(tile, v, cg::plus<int>());
    if (tile.thread_rank() == 0) sums[tile.meta_group_rank()] = v;
    cg::sync(block);
    out[blockIdx.x * 64 + threadIdx.x] = sums[threadIdx.x % 8] + tile.shfl_up(v, 1);
}
