__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x, depth = in[t] % 3;
    const unsigned odd = __ballot_sync(~0u, (in[t] & 1) && (t & 2));
    const unsigned once = __ballot_sync(~0u, depth > 0), twice = __ballot_sync(~0u, depth > 1);
    if (in[t] & 1) out[t] = odd;
    out[t + 64] = depth == 2 ? once ^ twice : depth ? once : 0;
}
