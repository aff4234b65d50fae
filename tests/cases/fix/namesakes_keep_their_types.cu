// launch: grid=1 block=64 n=40
struct Cell {
    int v;
};
namespace exact {
struct Cell {
    float v;
};
}
template <class T> struct Box {
    T v;
};

template <class T> __device__ void add_next(volatile Box<float>* boxes, volatile exact::Cell* cells, T t) {
    boxes[t].v += boxes[t + 1].v;
    cells[t].v += cells[t + 1].v;
}

__global__ void kernel(const int* in, int* out, int n) {
    __shared__ Box<float> boxes[64];
    __shared__ exact::Cell cells[64];
    const int t = threadIdx.x;
    boxes[t].v = cells[t].v = in[t] + 0.25f;
    __syncthreads();
    if (t < 31) add_next(boxes, cells, t);
    __syncthreads();
    if (t < n) {
        auto own = cells[t].v;
        __syncthreads();
        out[t] = (own + boxes[t].v) * 4;
    }
}
