// The PTX instructions that are more than one C++ operator, as the PTX ISA defines them. See inline_ptx.py.
#pragma once

namespace simt {

template <class T> SIMT_PURE Bits to_register(T value) {
    if constexpr (std::is_integral_v<T>) return value;
    else return bits_as<Bits>(value);
}

template <class T> SIMT_PURE void from_register(T& variable, Bits value) { variable = bits_as<std::remove_cv_t<T>>(value); }

// `control` packs the segment mask and the last lane, as the PTX ISA describes for shfl.sync.
inline unsigned ptx_shuffle(Op op, unsigned mask, Bits& in_range, unsigned value, int operand, int control) {
    const int own = lane(), segment = control >> 8 & 31, first = own & segment,
              bound = first | (control & 31 & ~segment);
    operand &= 31;
    const int source = op == UP     ? own - operand
                       : op == DOWN ? own + operand
                       : op == XOR  ? own ^ operand
                                    : first | (operand & ~segment);
    in_range = op == UP ? source >= bound : source <= bound;
    return wait(SHFL, mask, value, in_range ? source : own);
}

// A shift by the width or more empties the register, where the host would take the amount modulo the width.
template <class T> SIMT_PURE T ptx_shl(T value, unsigned amount) { return amount < 8 * sizeof(T) ? value << amount : 0; }
template <class T> SIMT_PURE T ptx_shr(T value, unsigned amount) {
    return amount < 8 * sizeof(T) ? value >> amount : value < 0 ? -1 : 0;
}

template <class T> SIMT_PURE T ptx_mul_hi(T a, T b) { return static_cast<unsigned __int128>(__int128(a)) * b >> 8 * sizeof(T); }

template <class T> SIMT_PURE T ptx_bfe(T value, unsigned start, unsigned length) {
    using Unsigned = std::make_unsigned_t<T>;
    start &= 255, length &= 255;
    if (!length) return 0;
    const T field = ptx_shr(value, start);
    const unsigned spare = length < 8 * sizeof(T) ? 8 * sizeof(T) - length : 0;
    return T(Unsigned(field) << spare) >> spare;
}

template <class T> SIMT_PURE T ptx_bfi(T field, T base, unsigned start, unsigned length) {
    const T mask = ptx_shl(T(~ptx_shl(T(-1), length & 255)), start & 255);
    return (base & ~mask) | (ptx_shl(field, start & 255) & mask);
}

SIMT_PURE inline unsigned ptx_lop3(unsigned a, unsigned b, unsigned c, unsigned table) {
    auto row = [&](int i) SIMT_PURE { return -(table >> i & 1) & (a ^ -(~i >> 2 & 1)) & (b ^ -(~i >> 1 & 1)) & (c ^ -(~i & 1)); };
    return row(0) | row(1) | row(2) | row(3) | row(4) | row(5) | row(6) | row(7);
}

// The top bit of a selector spreads the sign of its byte.
SIMT_PURE inline unsigned ptx_prmt(unsigned low, unsigned high, unsigned selectors) {
    const unsigned bytes = __byte_perm(low, high, selectors);
    const unsigned spread = (selectors & 8) >> 3 | (selectors & 0x80) << 1 | (selectors & 0x800) << 5 | (selectors & 0x8000) << 9;
    return (bytes & ~(spread * 255)) | (bytes >> 7 & spread) * 255;
}

}  // namespace simt
