// Half precision and bfloat16, for a host compiler. Each operation is done in double precision and rounded once.
#pragma once

namespace simt {

// The nearest number with so many bits of fraction, ties to even.
template <int Fraction> unsigned short narrowed(double value) {
    constexpr int bias = (1 << (14 - Fraction)) - 1, infinity = 0x7fff >> Fraction << Fraction;
    const int sign = __builtin_signbit(value) ? 0x8000 : 0;
    if (value != value) return 0x7fff;
    const int exponent = max(ilogb(fmin(fabs(value), 1e300) + 1e-300), 1 - bias);
    const double bits = nearbyint(ldexp(fabs(value), Fraction - exponent)) + ((exponent + bias - 1) << Fraction);
    return sign | int(fmin(bits, infinity));
}

template <int Fraction> float widened(unsigned short bits) {
    constexpr int bias = (1 << (14 - Fraction)) - 1;
    const int exponent = (bits & 0x7fff) >> Fraction, fraction = bits & ((1 << Fraction) - 1);
    const float size = exponent > 2 * bias ? fraction ? NAN : INFINITY
                                           : ldexp(fraction + (!!exponent << Fraction), max(exponent, 1) - bias - Fraction);
    return bits & 0x8000 ? -size : size;
}

}  // namespace simt

#define SIMT_HALF_OPERATOR(T, op, name)                                                  \
    inline T operator op(T a, T b) { return T(double(float(a)) op float(b)); }           \
    inline T& operator op##=(T& a, T b) { return a = a op b; }                           \
    inline T __h##name(T a, T b) { return a op b; }                                      \
    inline T##2 operator op(T##2 a, T##2 b) { return {a.x op b.x, a.y op b.y}; }         \
    inline T##2 & operator op##=(T##2 & a, T##2 b) { return a = a op b; }                \
    inline T##2 __h##name##2(T##2 a, T##2 b) { return a op b; }
#define SIMT_HALF_TEST(T, op, name) inline bool __h##name(T a, T b) { return float(a) op float(b); }
#define SIMT_HALF_FUNCTION(T, name, function)                 \
    inline T h##name(T v) { return T(function(float(v))); }   \
    inline T##2 h2##name(T##2 v) { return {h##name(v.x), h##name(v.y)}; }

#define SIMT_HALVES(T, name, Fraction)                                                                          \
    struct T {                                                                                                  \
        unsigned short bits;                                                                                    \
        T() = default;                                                                                          \
        template <class N, class = std::enable_if_t<std::is_arithmetic_v<N>>>                                   \
        T(N value) : bits(simt::narrowed<Fraction>(value)) {}                                                   \
        operator float() const { return simt::widened<Fraction>(bits); }                                        \
    };                                                                                                          \
    struct alignas(4) T##2 { T x, y; };                                                                         \
    SIMT_HALF_OPERATOR(T, +, add) SIMT_HALF_OPERATOR(T, -, sub) SIMT_HALF_OPERATOR(T, *, mul)                   \
    SIMT_HALF_OPERATOR(T, /, div)                                                                               \
    SIMT_HALF_TEST(T, ==, eq) SIMT_HALF_TEST(T, !=, neu) SIMT_HALF_TEST(T, <, lt) SIMT_HALF_TEST(T, <=, le)     \
    SIMT_HALF_TEST(T, >, gt) SIMT_HALF_TEST(T, >=, ge)                                                          \
    SIMT_HALF_FUNCTION(T, exp, expf) SIMT_HALF_FUNCTION(T, log, logf) SIMT_HALF_FUNCTION(T, sqrt, sqrtf)        \
    SIMT_HALF_FUNCTION(T, rsqrt, rsqrtf)                                                                        \
    inline T operator+(T v) { return v; }                                                                       \
    inline T operator-(T v) { return T(-float(v)); }                                                            \
    inline T __hneg(T v) { return -v; }                                                                         \
    inline T __habs(T v) { return T(fabsf(v)); }                                                                \
    inline T __hmin(T a, T b) { return T(fminf(a, b)); }                                                        \
    inline T __hmax(T a, T b) { return T(fmaxf(a, b)); }                                                        \
    inline T __hfma(T a, T b, T c) { return T(double(float(a)) * float(b) + float(c)); }                        \
    inline bool __hisnan(T v) { return float(v) != float(v); }                                                  \
    inline T##2 operator+(T##2 v) { return v; }                                                                 \
    inline T##2 __hmin2(T##2 a, T##2 b) { return {__hmin(a.x, b.x), __hmin(a.y, b.y)}; }                        \
    inline T##2 __hmax2(T##2 a, T##2 b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; }                        \
    inline T##2 __hfma2(T##2 a, T##2 b, T##2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }      \
    inline float __##name##2float(T v) { return v; }                                                            \
    inline T __float2##name(float v) { return v; }                                                              \
    inline T __float2##name##_rn(float v) { return v; }                                                         \
    inline T __double2##name(double v) { return v; }                                                            \
    inline T __int2##name##_rn(int v) { return v; }                                                             \
    inline unsigned short __##name##_as_ushort(T v) { return v.bits; }                                          \
    inline T __ushort_as_##name(unsigned short v) { return simt::bits_as<T>(v); }                               \
    inline T##2 make_##name##2(T x, T y) { return {x, y}; }                                                     \
    inline T##2 __halves2##name##2(T x, T y) { return {x, y}; }                                                 \
    inline T##2 __##name##2##name##2(T v) { return {v, v}; }                                                    \
    inline T##2 __float2##name##2_rn(float v) { return {v, v}; }                                                \
    inline T##2 __floats2##name##2_rn(float x, float y) { return {x, y}; }                                      \
    inline T##2 __float22##name##2_rn(float2 v) { return {v.x, v.y}; }                                          \
    inline float2 __##name##22float2(T##2 v) { return {v.x, v.y}; }                                             \
    inline T __low2##name(T##2 v) { return v.x; }                                                               \
    inline T __high2##name(T##2 v) { return v.y; }                                                              \
    inline float __low2float(T##2 v) { return v.x; }                                                            \
    inline float __high2float(T##2 v) { return v.y; }

SIMT_HALVES(__half, half, 10)
SIMT_HALVES(__nv_bfloat16, bfloat16, 7)
using half = __half;
using half2 = __half2;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
