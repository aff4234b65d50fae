// expect: same: is equal
struct Traits { typedef int Value; };
struct Store { template <class T> static __device__ void put(T v, T* p); };
template <> void Store::put(int v, int* p) { *p = v; }
template <class _Traits> struct Warp {
    typedef _Traits Own;
    static __device__ void spread(typename Own::Value* cells, typename Own::Value v) {
-       Store::put(__shfl(v, 3), cells + threadIdx.x);
+       Store::put(__shfl_sync(0xffffffffu, v, 3), cells + threadIdx.x);
    }
};
