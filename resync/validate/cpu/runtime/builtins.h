// CUDA's keywords, types and synchronization, for a host compiler.
// Functions are templates where a project may bring its own version, which then wins.
#pragma once

#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/types.h>

#include <type_traits>
#include <utility>

#include "simt.h"

#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __device_builtin__
#define __grid_constant__
// The alignment leaves a gap after each variable, so that running past one does not land in the next.
#define __shared__ __attribute__((aligned(8192))) thread_local
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__ __align__
#define __builtin_assume(...)
// Threads need not take turns inside such a function, which makes a run several times faster.
#define SIMT_PURE __attribute__((no_sanitize_coverage))
#undef assert
#define assert(...) ((__VA_ARGS__) ? void() : simt::trap("fails an assertion"))

#define SIMT_VECTORS(name, T)                                                        \
    struct name##1 { T x; };                                                         \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                               \
    struct name##3 { T x, y, z; };                                                   \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };    \
    inline name##1 make_##name##1(T x) { return {x}; }                               \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }                       \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }               \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
SIMT_VECTORS(char, signed char) SIMT_VECTORS(uchar, unsigned char)
SIMT_VECTORS(short, short) SIMT_VECTORS(ushort, unsigned short)
SIMT_VECTORS(int, int) SIMT_VECTORS(uint, unsigned)
SIMT_VECTORS(long, long) SIMT_VECTORS(ulong, unsigned long)
SIMT_VECTORS(longlong, long long) SIMT_VECTORS(ulonglong, unsigned long long)
SIMT_VECTORS(float, float) SIMT_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};

// Classes that device code shares with the host often hold these.
enum cudaError { cudaSuccess };
enum cudaSharedMemConfig { cudaSharedMemBankSizeDefault, cudaSharedMemBankSizeFourByte, cudaSharedMemBankSizeEightByte };
using cudaError_t = cudaError;
using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;

extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
constexpr int warpSize = 32;

namespace simt {

struct DynamicShared {
    template <class T> operator T&() const { return *static_cast<T*>(dynamic_shared()); }
};

template <class To, class From> SIMT_PURE To bits_as(From from) {
    To to{};
    __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

// Small integers travel as an int, as they do through CUDA's overloads.
template <class T> using Shuffled = decltype(+T());
template <class T> T shuffle(Op op, unsigned mask, T value, int lane, int width) {
    Bits parts[(sizeof value + 7) / 8] = {};
    __builtin_memcpy(parts, &value, sizeof value);
    for (Bits& part : parts) part = wait(op, mask, part, lane, width);
    __builtin_memcpy(&value, parts, sizeof value);
    return value;
}

template <class T, class Combine> T reduce(unsigned mask, T value, Combine combine) {
    unsigned rest = wait(BALLOT, mask, 1);
    T total = shuffle(SHFL, mask, value, __builtin_ctz(rest), 32);
    while (rest &= rest - 1) total = combine(total, shuffle(SHFL, mask, value, __builtin_ctz(rest), 32));
    return total;
}

template <class... Parameters, size_t... Index>
void call(void (*kernel)(Parameters...), void** arguments, std::index_sequence<Index...>) {
    kernel(*static_cast<Parameters*>(arguments[Index])...);
}

template <class... Parameters> void call(void (*kernel)(Parameters...), void** arguments) {
    call(kernel, arguments, std::index_sequence_for<Parameters...>());
}

inline unsigned lane() { return thread_rank() % 32; }

}  // namespace simt

inline void __syncthreads() { simt::wait(simt::SYNC); }
inline int __syncthreads_count(int p) { return simt::wait(simt::COUNT, 0, p != 0); }
inline int __syncthreads_and(int p) { return simt::wait(simt::AND, 0, p != 0); }
inline int __syncthreads_or(int p) { return simt::wait(simt::OR, 0, p != 0); }
inline void __barrier_sync(unsigned id) { simt::wait(simt::UNALIGNED, 0, 0, id); }
inline void __barrier_sync_count(unsigned id, unsigned count) { simt::wait(simt::COUNTED, ~0u, 0, id, count); }
inline void __syncwarp(unsigned mask = ~0u) { simt::wait(simt::SYNCWARP, mask); }
inline unsigned __activemask() { return simt::wait(simt::ACTIVEMASK); }
inline unsigned __ballot_sync(unsigned mask, int p) { return simt::wait(simt::BALLOT, mask, p != 0); }
inline int __any_sync(unsigned mask, int p) { return simt::wait(simt::ANY, mask, p != 0); }
inline int __all_sync(unsigned mask, int p) { return simt::wait(simt::ALL, mask, p != 0); }
template <class T> unsigned __match_any_sync(unsigned mask, T value) {
    return simt::wait(simt::MATCH, mask, simt::bits_as<simt::Bits>(value));
}
template <class T> unsigned __match_all_sync(unsigned mask, T value, int* agree) {
    const unsigned present = __ballot_sync(mask, 1);
    return (*agree = __match_any_sync(mask, value) == present) ? mask : 0;
}

#define SIMT_SHUFFLE(name, op)                                                                      \
    template <class T> simt::Shuffled<T> name(unsigned mask, T value, int lane, int width = 32) {   \
        return simt::shuffle(simt::op, mask, +value, lane, width);                                  \
    }
SIMT_SHUFFLE(__shfl_sync, SHFL) SIMT_SHUFFLE(__shfl_up_sync, UP)
SIMT_SHUFFLE(__shfl_down_sync, DOWN) SIMT_SHUFFLE(__shfl_xor_sync, XOR)

#define SIMT_REDUCE(name, combined)                                             \
    template <class T> T __reduce_##name##_sync(unsigned mask, T value) {       \
        return simt::reduce(mask, value, [](T a, T b) { return combined; });    \
    }
SIMT_REDUCE(add, a + b) SIMT_REDUCE(min, a < b ? a : b) SIMT_REDUCE(max, a < b ? b : a)
SIMT_REDUCE(and, a & b) SIMT_REDUCE(or, a | b) SIMT_REDUCE(xor, a ^ b)

inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}
inline void __nanosleep(unsigned) {}
inline void __trap() { simt::trap("traps"); }
inline long long clock64() { return 0; }
#define SIMT_LOAD(name) template <class T> T name(const T* address) { return *address; }
SIMT_LOAD(__ldg) SIMT_LOAD(__ldca) SIMT_LOAD(__ldcg) SIMT_LOAD(__ldcs) SIMT_LOAD(__ldcv) SIMT_LOAD(__ldlu)
#define SIMT_STORE(name) template <class T> void name(T* address, std::remove_cv_t<T> value) { *address = value; }
SIMT_STORE(__stwb) SIMT_STORE(__stcg) SIMT_STORE(__stcs) SIMT_STORE(__stwt)

#define SIMT_SCOPED_ATOMIC(name, updated, ...)                                 \
    template <class T> T name(T* address, __VA_ARGS__) {                       \
        simt::begin_atomic(address, sizeof(T));                                \
        T old = *address;                                                      \
        *address = updated;                                                    \
        simt::end_atomic();                                                    \
        return old;                                                            \
    }
#define SIMT_ATOMIC(name, updated, ...)                            \
    SIMT_SCOPED_ATOMIC(name, updated, __VA_ARGS__)                 \
    SIMT_SCOPED_ATOMIC(name##_block, updated, __VA_ARGS__)         \
    SIMT_SCOPED_ATOMIC(name##_system, updated, __VA_ARGS__)
#define SIMT_UPDATE(name, updated) SIMT_ATOMIC(name, updated, std::remove_cv_t<T> v)
SIMT_UPDATE(atomicAdd, old + v) SIMT_UPDATE(atomicSub, old - v) SIMT_UPDATE(atomicExch, v)
SIMT_UPDATE(atomicMin, v < old ? v : old) SIMT_UPDATE(atomicMax, v > old ? v : old)
SIMT_UPDATE(atomicAnd, old & v) SIMT_UPDATE(atomicOr, old | v) SIMT_UPDATE(atomicXor, old ^ v)
SIMT_UPDATE(atomicInc, old >= v ? 0 : old + 1) SIMT_UPDATE(atomicDec, old == 0 || old > v ? v : old - 1)
SIMT_ATOMIC(atomicCAS, old == expected ? v : old, std::remove_cv_t<T> expected, std::remove_cv_t<T> v)

#include "floats.h"
#include "integers.h"
#include "ptx.h"
