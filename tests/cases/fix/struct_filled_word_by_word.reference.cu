struct Triple {
    int a, b, c;
};

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ Triple triples[2];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int* words = (int*)&triples[warp];
    if (lane < 3) words[lane] = in[threadIdx.x];
    __syncwarp();
    out[threadIdx.x] = triples[warp].a + 2 * triples[warp].c;
}
