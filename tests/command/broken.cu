__global__ void broken(int* p) {
    if (p[threadIdx.x] +* ) ) { __syncthreads(); }
}
