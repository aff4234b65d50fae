// Kernels that other builds read differently. Their barriers order nothing, so each computes the same without them.

// an arm is all that follows the jump
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    if (t < 55) {
        if (in[t] % 3 == 1) return;
#ifdef FAST
        out[t + 100] = 1;
#endif
    }
    __syncthreads();
    out[t] = 2;
}

// arms lie around a branch that could take the flag into its test
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    if (t < 55) {
        if (in[t] % 3 == 1) return;
#ifdef FAST
        out[t + 100] = 1;
#endif
        if (t < n) {
            out[t + 200] = 1;
        }
#if LEVEL > 1
        out[t + 300] = 1;
#endif
    }
    __syncthreads();
    out[t] = 2;
}

// the jump is in an arm, and another follows
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    if (t < 55) {
#ifndef FAST
        if (in[t] % 3 == 1) return;
#else
        out[t + 100] = 1;
#endif
#if LEVEL > 1
        out[t + 300] = 1;
#endif
    }
    __syncthreads();
    out[t] = 2;
}

// an arm follows a statement behind the jump
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    if (t < 55) {
        if (in[t] % 3 == 1) return;
        out[t + 200] = 1;
#if LEVEL > 1
        out[t + 300] = 1;
#endif
    }
    __syncthreads();
    out[t] = 2;
}

// arms follow a jump in a switch and in a loop
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    for (int i = 0; i < n; ++i) {
        switch (i % 2) {
        case 1:
            if (in[t] % 3 == 1) return;
#if LEVEL > 1
            out[t + 300] = 1;
#endif
        }
#ifdef FAST
        out[t + 100] = 1;
#endif
    }
    __syncthreads();
    out[t] = 2;
}

// two guards exclude each other only for today's default
#ifndef LIMIT
#define LIMIT 32
#endif
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    if (t < LIMIT) {
        out[t] = 1;
        __syncthreads();
    }
    if (t / 32 == 1) {
        out[t] += 2;
        __syncthreads();
    }
}

// the arm with the jump goes on behind it
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    if (t < 55) {
#ifndef FAST
        if (in[t] % 3 == 1) return;
        out[t + 200] = 1;
#endif
#if LEVEL > 1
        out[t + 300] = 1;
#endif
    }
    __syncthreads();
    out[t] = 2;
}

// an arm has two jumps, and a third follows it
__global__ void kernel(const int* in, int* out, int n) {
    int t = threadIdx.x;
    if (t < 55) {
#ifndef FAST
        if (in[t] % 3 == 1) return;
        out[t + 200] = 1; // first
        if (in[t] % 5 == 2) return;
#else
        out[t + 100] = 1;
#endif
        // then
        int w = in[t];
        out[t + 300] = w;
        if (w == 7) return;
        out[t + 400] = w;
    }
    __syncthreads();
    out[t] = 2;
}
