// Enough of CUDA for libclang to work out types without a toolkit.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
#define __noinline__
#define __managed__
#define NULL 0

typedef __SIZE_TYPE__ size_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef __INT64_TYPE__ int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t, uint;
typedef __UINT64_TYPE__ uint64_t;

#define VECTORS(name, T)             \
    struct name##1 { T x; };         \
    struct name##2 { T x, y; };      \
    struct name##3 { T x, y, z; };   \
    struct name##4 { T x, y, z, w; };
VECTORS(char, signed char)
VECTORS(uchar, unsigned char)
VECTORS(short, short)
VECTORS(ushort, unsigned short)
VECTORS(int, int)
VECTORS(uint, unsigned)
VECTORS(long, long)
VECTORS(ulong, unsigned long)
VECTORS(longlong, long long)
VECTORS(ulonglong, unsigned long long)
VECTORS(float, float)
VECTORS(double, double)
#undef VECTORS
typedef struct __half { __device__ __half(float = 0); __device__ operator float() const; } half;
typedef struct __half2 { half x, y; } half2;
typedef struct __nv_bfloat16 { __device__ __nv_bfloat16(float = 0); __device__ operator float() const; } nv_bfloat16;

struct dim3 {
    unsigned x, y, z;
    __host__ __device__ dim3(unsigned = 1, unsigned = 1, unsigned = 1);
    __host__ __device__ dim3(uint3);
};
extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
constexpr int warpSize = 32;
constexpr unsigned __resync_mask = 0;
int cudaConfigureCall(dim3, dim3, size_t = 0, void* = 0);
__device__ unsigned min(int, unsigned), min(unsigned, int), max(int, unsigned), max(unsigned, int);

namespace std {
using ::size_t;
template <class T, T v> struct integral_constant {
    static constexpr T value = v;
    constexpr operator T() const { return v; }
};
using true_type = integral_constant<bool, true>;
using false_type = integral_constant<bool, false>;
template <bool, class A, class B> struct conditional { using type = A; };
template <class A, class B> struct conditional<false, A, B> { using type = B; };
template <bool test, class A, class B> using conditional_t = typename conditional<test, A, B>::type;
template <bool, class T = void> struct enable_if { using type = T; };
template <class T> struct enable_if<false, T> {};
template <bool test, class T = void> using enable_if_t = typename enable_if<test, T>::type;
template <class...> using void_t = void;
template <class A, class B> struct is_same : integral_constant<bool, __is_same(A, B)> {};
template <class A, class B> constexpr bool is_same_v = __is_same(A, B);
#define TEST(name)                                                             \
    template <class T> struct name : integral_constant<bool, __##name(T)> {};  \
    template <class T> constexpr bool name##_v = __##name(T);
#define CHANGE(name, builtin)                                  \
    template <class T> struct name { using type = builtin(T); }; \
    template <class T> using name##_t = builtin(T);
TEST(is_integral) TEST(is_floating_point) TEST(is_arithmetic) TEST(is_signed) TEST(is_unsigned) TEST(is_pointer)
TEST(is_const) TEST(is_reference) TEST(is_class) TEST(is_enum) TEST(is_trivially_copyable)
CHANGE(decay, __decay) CHANGE(remove_cv, __remove_cv) CHANGE(remove_const, __remove_const)
CHANGE(remove_reference, __remove_reference_t) CHANGE(remove_pointer, __remove_pointer)
CHANGE(make_signed, __make_signed) CHANGE(make_unsigned, __make_unsigned)
CHANGE(add_lvalue_reference, __add_lvalue_reference)
#undef TEST
#undef CHANGE
template <class T> __host__ __device__ T&& declval();
template <class T> constexpr remove_reference_t<T>&& move(T&&);
template <class T> constexpr T&& forward(remove_reference_t<T>&);
}  // namespace std

// The functions that follow are written from the table of primitives.
