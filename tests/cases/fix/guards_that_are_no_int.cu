// launch: grid=1 block=64 n=40
struct Flag {
    int value;
    __device__ explicit operator bool() const { return value; }
};

template <class T> __device__ unsigned lanes_with(T weight) {
    if (weight) return __ballot(1);
    return 0;
}

__global__ void kernel(const int* in, int* out, int n) {
    const int t = threadIdx.x;
    float weight = (in[t] & 1) * 0.5f;
    const long long wide = (long long)(in[t] & 2) << 32;
    const int* cell = in[t] & 4 ? in : nullptr;
    const Flag flag = {in[t] & 8};
    if (weight) out[t] = __ballot(1);
    if (wide & (3ll << 32)) out[t + 64] = __ballot(1);
    if (!cell) {
        out[t + 128] = 0;
    } else {
        out[t + 128] = __ballot(1);
    }
    if (flag) out[t + 192] = __ballot(1);
    out[t + 256] = lanes_with(weight);
    float left = weight;
    while (left) {
        out[t + 320] = __ballot(1);
        left = 0;
    }
    while (weight) {
        __syncthreads();
        out[t + 384] += 1;
        weight -= 0.25f;
    }
}
