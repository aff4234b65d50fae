// launch: grid=2 block=128 n=150
// The exchange is inside a lambda.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    auto fold = [&](int offset) {
        row[t] += row[t ^ offset];
    };
    row[t] = in[g];
    fold(1);
    fold(2);
    out[g] = row[t ^ 4];
}
