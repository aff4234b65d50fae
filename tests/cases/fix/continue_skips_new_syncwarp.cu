// launch: grid=1 block=64 n=9
__global__ void kernel(const int* in, int* out, int n) {
    __shared__ volatile int ticket[2];
    const int lane = threadIdx.x % 32, desk = threadIdx.x / 32;
    int served = 0;
    for (int turn = 0; turn < n; turn++) {
        int fare;
        if (turn == 0) {
            fare = 1;
        } else {
            if (lane == 0) ticket[desk] = in[turn * 2 + desk];
            fare = ticket[desk];
            if (in[fare & 63] & 1) continue;
        }
        served = served * 3 + fare;
    }
    out[threadIdx.x] = served;
}
