// Enough of CUDA for libclang to work out types without a toolkit.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 13
#define CUDA_VERSION 13000
#define CUDART_VERSION 13000

typedef __SIZE_TYPE__ size_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef __INT64_TYPE__ int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t, uint;
typedef __UINT64_TYPE__ uint64_t;

#define VECTORS(name, T)                          \
    struct name##2 { T x, y; };                   \
    struct name##3 { T x, y, z; };                \
    struct name##4 { T x, y, z, w; };             \
    __device__ name##2 make_##name##2(T, T);      \
    __device__ name##3 make_##name##3(T, T, T);   \
    __device__ name##4 make_##name##4(T, T, T, T);
VECTORS(int, int)
VECTORS(uint, unsigned)
VECTORS(uchar, unsigned char)
VECTORS(float, float)
VECTORS(double, double)
#undef VECTORS

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned = 1, unsigned = 1, unsigned = 1);
};
extern const __device__ uint3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int warpSize = 32;
constexpr unsigned __resync_mask = 0;

__device__ int __syncthreads_count(int), __syncthreads_and(int), __syncthreads_or(int);
__device__ void __syncwarp(unsigned = ~0u), __threadfence(), __threadfence_block(), __barrier_sync(unsigned);
__device__ unsigned __activemask(), __ballot(int), __ballot_sync(unsigned, int);
__device__ int __any(int), __all(int), __any_sync(unsigned, int), __all_sync(unsigned, int);
__device__ int __popc(unsigned), __ffs(int), __clz(int), abs(int);
__device__ float sqrtf(float), rsqrtf(float), expf(float), __expf(float), logf(float), fabsf(float), sinf(float);
__device__ float cosf(float), fminf(float, float), fmaxf(float, float), powf(float, float), fmaf(float, float, float);

#define SHUFFLES(T)                                                                                   \
    __device__ T __shfl(T, int, int = 32), __shfl_sync(unsigned, T, int, int = 32);                   \
    __device__ T __shfl_up(T, unsigned, int = 32), __shfl_up_sync(unsigned, T, unsigned, int = 32);     \
    __device__ T __shfl_down(T, unsigned, int = 32), __shfl_down_sync(unsigned, T, unsigned, int = 32); \
    __device__ T __shfl_xor(T, int, int = 32), __shfl_xor_sync(unsigned, T, int, int = 32);           \
    __device__ T min(T, T), max(T, T), __ldg(const T*);                                               \
    __device__ T atomicAdd(T*, T), atomicSub(T*, T), atomicMin(T*, T), atomicMax(T*, T), atomicExch(T*, T);
SHUFFLES(int)
SHUFFLES(unsigned)
SHUFFLES(long)
SHUFFLES(unsigned long)
SHUFFLES(long long)
SHUFFLES(unsigned long long)
SHUFFLES(float)
SHUFFLES(double)
#undef SHUFFLES
__device__ unsigned min(int, unsigned), min(unsigned, int), max(int, unsigned), max(unsigned, int);
