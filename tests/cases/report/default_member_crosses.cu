// launch: grid=1 block=64 n=40
__device__ int issued;
struct Ticket {
    int number = atomicAdd(&issued, 1);
};

__global__ void kernel(const int* in, int* out, int n) {
    if (threadIdx.x < n) {
        Ticket ticket;
        __syncthreads();  //! conditional-barrier: `ticket` cannot be declared first and assigned later; move the declaration above the guard, or below the last barrier
        out[ticket.number] = 1;
    }
}
