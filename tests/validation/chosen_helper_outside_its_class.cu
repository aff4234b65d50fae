// expect: differs
struct Row {
    typedef int Cell;
    __device__ Cell neighbour(Cell bias) const;
    const Cell* cells;
};

__device__ Row::Cell Row::neighbour(Cell bias) const {
-   return __shfl_xor(cells[threadIdx.x], 1) + bias;
+   return __shfl_xor_sync(~0u, cells[threadIdx.x], 2) + bias;
}
