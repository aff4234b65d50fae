// CUDA's integer intrinsics and bit casts, for a host compiler.
#pragma once

namespace simt {
template <class A, class B>
using Common = std::enable_if_t<std::is_scalar_v<A> && std::is_scalar_v<B>, decltype(A() + B())>;
}

// The two argument types differ, so that a project's own `template <class T> T min(T, T)` is preferred.
template <class A, class B> SIMT_PURE constexpr simt::Common<A, B> min(A a, B b) {
    simt::Common<A, B> x = a, y = b;
    return y < x || x != x ? y : x;
}
template <class A, class B> SIMT_PURE constexpr simt::Common<A, B> max(A a, B b) {
    simt::Common<A, B> x = a, y = b;
    return y > x || x != x ? y : x;
}
SIMT_PURE inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
SIMT_PURE inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }

SIMT_PURE inline int __popc(unsigned v) { return __builtin_popcount(v); }
SIMT_PURE inline int __popcll(unsigned long long v) { return __builtin_popcountll(v); }
SIMT_PURE inline int __ffs(int v) { return __builtin_ffs(v); }
SIMT_PURE inline int __ffsll(long long v) { return __builtin_ffsll(v); }
SIMT_PURE inline int __clz(int v) { return v ? __builtin_clz(v) : 32; }
SIMT_PURE inline int __clzll(long long v) { return v ? __builtin_clzll(v) : 64; }
SIMT_PURE inline unsigned __brev(unsigned v) {
    v = (v & 0x55555555) << 1 | (v >> 1 & 0x55555555);
    v = (v & 0x33333333) << 2 | (v >> 2 & 0x33333333);
    return __builtin_bswap32((v & 0x0f0f0f0f) << 4 | (v >> 4 & 0x0f0f0f0f));
}
SIMT_PURE inline unsigned long long __brevll(unsigned long long v) { return uint64_t(__brev(v)) << 32 | __brev(v >> 32); }
template <class T> T __dp4a(T a, T b, T c) {
    using Byte = std::conditional_t<std::is_signed_v<T>, signed char, unsigned char>;
    for (int shift = 0; shift < 32; shift += 8) c += Byte(a >> shift) * Byte(b >> shift);
    return c;
}
SIMT_PURE inline int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
SIMT_PURE inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
SIMT_PURE inline int __mulhi(int a, int b) { return int64_t(a) * b >> 32; }
SIMT_PURE inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
SIMT_PURE inline uint64_t __umul64hi(uint64_t a, uint64_t b) { return static_cast<unsigned __int128>(a) * b >> 64; }
SIMT_PURE inline unsigned __sad(int a, int b, unsigned c) { return max(a, b) - min(a, b) + c; }
SIMT_PURE inline unsigned __usad(unsigned a, unsigned b, unsigned c) { return max(a, b) - min(a, b) + c; }
SIMT_PURE inline unsigned __funnelshift_l(unsigned lo, unsigned hi, unsigned n) {
    return (uint64_t(hi) << 32 | lo) << n % 32 >> 32;
}
SIMT_PURE inline unsigned __funnelshift_r(unsigned lo, unsigned hi, unsigned n) { return (uint64_t(hi) << 32 | lo) >> n % 32; }
SIMT_PURE inline unsigned __funnelshift_lc(unsigned lo, unsigned hi, unsigned n) { return n < 32 ? __funnelshift_l(lo, hi, n) : lo; }
SIMT_PURE inline unsigned __funnelshift_rc(unsigned lo, unsigned hi, unsigned n) { return n < 32 ? __funnelshift_r(lo, hi, n) : hi; }
SIMT_PURE inline unsigned __byte_perm(unsigned lo, unsigned hi, unsigned selector) {
    const uint64_t bytes = uint64_t(hi) << 32 | lo;
    return (bytes >> 8 * (selector & 7) & 255) | (bytes >> 8 * (selector >> 4 & 7) & 255) << 8 |
           (bytes >> 8 * (selector >> 8 & 7) & 255) << 16 | (bytes >> 8 * (selector >> 12 & 7) & 255) << 24;
}

SIMT_PURE inline int __float_as_int(float v) { return simt::bits_as<int>(v); }
SIMT_PURE inline unsigned __float_as_uint(float v) { return simt::bits_as<unsigned>(v); }
SIMT_PURE inline float __int_as_float(int v) { return simt::bits_as<float>(v); }
SIMT_PURE inline float __uint_as_float(unsigned v) { return simt::bits_as<float>(v); }
SIMT_PURE inline long long __double_as_longlong(double v) { return simt::bits_as<long long>(v); }
SIMT_PURE inline double __longlong_as_double(long long v) { return simt::bits_as<double>(v); }
SIMT_PURE inline int __double2loint(double v) { return __double_as_longlong(v); }
SIMT_PURE inline int __double2hiint(double v) { return __double_as_longlong(v) >> 32; }
SIMT_PURE inline double __hiloint2double(int hi, int lo) { return simt::bits_as<double>(uint64_t(hi) << 32 | unsigned(lo)); }
