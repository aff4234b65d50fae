// Sorts each run of BLOCK keys. Near partners trade by shuffle, and far ones through shared memory.
template <typename Key, int BLOCK>
__global__ void bitonic_sort(const Key* keys, Key* sorted) {
    __shared__ Key offers[BLOCK];
    const int t = threadIdx.x;
    Key key = keys[blockIdx.x * BLOCK + t];

#pragma unroll
    for (int run = 2; run <= BLOCK; run *= 2) {
#pragma unroll
        for (int gap = run / 2; gap > 0; gap /= 2) {
            const bool keeps_smaller = ((t & gap) == 0) == ((t & run) == 0);
            Key other;
            if (gap < 32) {
                other = __shfl_xor_sync(0xffffffffu, key, gap);
            } else {
                offers[t] = key;
                __syncthreads();
                other = offers[t ^ gap];
                __syncthreads();
            }
            key = keeps_smaller ? min(key, other) : max(key, other);
        }
    }
    sorted[blockIdx.x * BLOCK + t] = key;
}

void launch_bitonic_sort(const int* keys, int* sorted, int runs) {
    bitonic_sort<int, 256><<<runs, 256>>>(keys, sorted);
}
