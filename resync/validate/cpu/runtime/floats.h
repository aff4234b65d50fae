// CUDA's floating-point functions beyond the C library's, for a host compiler. The fast ones are exact here.
#pragma once

#include <math.h>
#include <stdlib.h>

template <class T> float rsqrtf(T v) { return 1 / sqrtf(v); }
template <class T> auto rsqrt(T v) { return 1 / sqrt(v); }
inline float rcbrtf(float v) { return 1 / cbrtf(v); }
inline float fdividef(float a, float b) { return a / b; }
inline float __saturatef(float v) { return fminf(fmaxf(v, 0), 1); }

// The C library declares several of these names for its own use, and does not export them.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf
#define __fdividef fdividef
#define __fsqrt_rn sqrtf
#define __dsqrt_rn sqrt
#define __frsqrt_rn rsqrtf
#define __fmaf_rn fmaf
#define __fma_rn fma

#define SIMT_ARITHMETIC(prefix, T)                                \
    inline T __##prefix##add_rn(T a, T b) { return a + b; }       \
    inline T __##prefix##sub_rn(T a, T b) { return a - b; }       \
    inline T __##prefix##mul_rn(T a, T b) { return a * b; }       \
    inline T __##prefix##div_rn(T a, T b) { return a / b; }       \
    inline T __##prefix##rcp_rn(T v) { return 1 / v; }
SIMT_ARITHMETIC(f, float) SIMT_ARITHMETIC(d, double)

#define SIMT_ROUNDING(name, To)                              \
    inline To name##_rn(double v) { return nearbyint(v); }   \
    inline To name##_rz(double v) { return trunc(v); }       \
    inline To name##_ru(double v) { return ceil(v); }        \
    inline To name##_rd(double v) { return floor(v); }
SIMT_ROUNDING(__float2int, int) SIMT_ROUNDING(__float2uint, unsigned) SIMT_ROUNDING(__double2int, int)
SIMT_ROUNDING(__float2ll, long long) SIMT_ROUNDING(__double2ll, long long)
inline float __double2float_rn(double v) { return v; }
inline float __int2float_rn(int v) { return v; }
inline float __uint2float_rn(unsigned v) { return v; }

#define CUDART_INF_F HUGE_VALF
#define CUDART_INF HUGE_VAL
#define CUDART_NAN_F NAN
#define CUDART_PI_F float(M_PI)
#define CUDART_PI M_PI
