// launch: grid=2 block=64 n=0
// A loaded value is passed as the mask, and the lane that the shuffle reads is outside the branch.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int margins[64];
    int tid = threadIdx.x;
    int lane = tid & 31;
    int gid = blockIdx.x * blockDim.x + tid;
    int price = in[gid];
    int cost = in[gid + 128];
    if (lane < 16) {
        cost += __shfl_sync(price, cost, 31);  //! inactive-lane-read: nothing says what the missing lanes should supply; have all lanes call it, with a neutral value  //! wrong-mask: the mask seems to have been left out, so the other arguments are in the wrong places too; put a mask first
    }
    margins[tid] = price - cost;
    __syncthreads();
    out[gid] = margins[63 - tid];
}
