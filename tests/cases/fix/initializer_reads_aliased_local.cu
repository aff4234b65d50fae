// launch: grid=2 block=128 n=150
// The copy must not move above the store that reaches its source through a pointer or a lambda.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int row[128];
    const int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
    int first = 1, second = 2;
    int* alias = &first;
    auto bump = [&]() { second += t; };
    if (g < n) {
        *alias = in[g];
        bump();
        const int copy = first;
        const int other = second;
        row[t] = t;
        __syncthreads();
        out[g] = copy + other + row[t / 2];
    }
}
