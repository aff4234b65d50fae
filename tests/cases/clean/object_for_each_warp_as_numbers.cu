// launch: grid=2 block=128 n=200
struct Quad { int x, y, z, w; };
typedef Quad Corner;

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ Corner corners[4];
    const int lane = threadIdx.x % 32, i = blockIdx.x * blockDim.x + threadIdx.x;
    int* numbers = (int*)&corners[threadIdx.x / 32];
    if (lane < 4) numbers[lane] = in[i];
    __syncwarp();
    out[i] = numbers[3 - lane % 4];
}
