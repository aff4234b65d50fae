// Every case of a switch on the colour channel has its own barrier.
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ int pixel[96];
    const int tid = threadIdx.x;
    const int gid = blockIdx.x * blockDim.x + tid;
    switch (tid % 3) {
        case 0:
            pixel[tid] = in[gid] * 5;
            break;
        case 1:
            pixel[tid] = in[gid] * 9;
            break;
        default:
            pixel[tid] = in[gid] * 2 + n;
            break;
    }
    __syncthreads();
    switch (tid % 3) {
        case 0:
            out[gid] = pixel[tid] + pixel[tid + 1] + pixel[tid + 2];
            break;
        case 1:
            out[gid] = pixel[tid + 1] - pixel[tid];
            break;
        default:
            out[gid] = pixel[tid - 2] - pixel[tid - 1];
            break;
    }
}
