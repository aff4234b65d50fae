// expect: same: y.data is equal
#include <vector>
class Matrix {
  public:
    typedef float Cell;
    std::vector<Cell> on_host;
};
struct Sparse { const int *starts, *columns; };
struct Dense { Matrix::Cell* data; int pitch; };
__constant__ float* weights[2];

__global__ void multiply(const Sparse* a, Dense x, Dense y, int rows) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    if (row >= rows) return;
    float v = 0;
    for (int i = a->starts[row] + threadIdx.x % 32; i < a->starts[row + 1]; i += 32)
        v += weights[row % 2][i] * x.data[a->columns[i] * x.pitch + 9000];
-   for (int d = 16; d > 0; d /= 2) v += __shfl_xor(v, d);
+   for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(0xffffffff, v, d);
    if (threadIdx.x % 32 == 0) y.data[row * y.pitch] = v;
}
