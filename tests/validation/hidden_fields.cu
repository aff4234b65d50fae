// launch: --grid 1 --block 32 --arg 'image=[float 32:0..1,size_t 32]' --arg out=1:0
// expect: same: out is equal
class Image {
  public:
    __device__ float at(int x) const { return data[x % width]; }

  private:
    float* data;
    size_t width;
};

__global__ void brightest(Image image, float* out) {
    float v = image.at(threadIdx.x);
-   for (int d = 16; d > 0; d >>= 1) v = fmaxf(v, __shfl_down(v, d));
+   for (int d = 16; d > 0; d >>= 1) v = fmaxf(v, __shfl_down_sync(~0u, v, d));
    if (threadIdx.x == 0) *out = v;
}
