// launch: grid=1 block=64 n=0
struct Triple {
    int a, b, c;
};

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ Triple triples[2];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int* words = (int*)&triples[warp];
    if (lane < 3) words[lane] = in[threadIdx.x];
    out[threadIdx.x] = triples[warp].a + 2 * triples[warp].c;
}
