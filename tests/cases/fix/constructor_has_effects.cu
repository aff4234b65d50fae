// launch: grid=2 block=64 n=100
struct Ticket { int id; int* counter; __device__ Ticket() : id(-1), counter(nullptr) {} __device__ Ticket(int* c) : id(atomicAdd(c, 1)), counter(c) {} };
__global__ void kernel(const int* in, int* out, int n) {
    const int tid = threadIdx.x;
    const int i = blockIdx.x * blockDim.x + tid;
    __shared__ int s[64];
    s[tid] = 0;
    __syncthreads();
    if (i < n) {
        Ticket t(out + 512 + i);
        s[tid] = in[i];
        __syncthreads();
        out[i] = s[63 - tid] + t.id;
    }
}
