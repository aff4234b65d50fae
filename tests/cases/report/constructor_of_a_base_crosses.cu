// launch: grid=1 block=64 n=40
__device__ int issued;
struct Ticket {
    int number;
    __device__ Ticket() : number(atomicAdd(&issued, 1)) {}
};
struct Seat : Ticket {};

__global__ void kernel(const int* in, int* out, int n) {
    if (threadIdx.x < n) {
        Seat seat;
        __syncthreads();  //! conditional-barrier: `seat` cannot be declared first and assigned later; move the declaration above the guard, or below the last barrier
        out[seat.number] = 1;
    }
}
