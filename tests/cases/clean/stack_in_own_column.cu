// launch: grid=2 block=128 n=200
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int stack[128 * 8];
    const int tid = threadIdx.x, lane = tid & 31, gid = blockIdx.x * blockDim.x + tid;
    int sp = tid, sum = 0;
    stack[sp] = 1; sp += 128;
    while (sp > tid) {
        sp -= 128;
        int node = stack[sp];
        sum += node;
        if (node < 8 && in[gid + node] > 300) { stack[sp] = 2 * node; sp += 128; stack[sp] = 2 * node + 1; sp += 128; }
    }
    out[gid] = sum;
}
void go(const int* in, int* out) { kernel<<<2, 128>>>(in, out, 0); }
