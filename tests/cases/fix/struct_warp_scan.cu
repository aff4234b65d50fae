// launch: grid=2 block=128 n=256
// A struct method scans a warp's row of volatile shared memory under a per-lane guard with no warp barrier between steps.
template <typename T>
struct RowScan {
  volatile T* row;
  int lane;

  __device__ T run(T v) const {
    row[lane] = v;
    for (int reach = 1; reach < 32; reach *= 2) {
      if (lane >= reach) row[lane] += row[lane - reach];
    }
    return lane > 0 ? row[lane - 1] : T(0);
  }

  __device__ T last() const { return row[31]; }
};

__global__ void kernel(const int* in, int* out, int n) {
  __shared__ int rows[4][32];
  const int g = blockIdx.x * blockDim.x + threadIdx.x;
  RowScan<int> scan = {rows[threadIdx.x / 32], (int)(threadIdx.x % 32)};
  out[g] = scan.run(in[g]);
  out[n + g] = scan.last();
}
