// Tools for the maths functions: exact products and sums, quick quotients, scaling and rounding.
// A two-component result is an unevaluated sum, with the larger part first.

// a * b - p exactly, where p is the rounded product.
@needs fma
float __product_error(float a, float b, float p) { return __clc_fma(a, b, -p); }

// Halves of 12 bits multiply without rounding (Dekker, 1971).
@needs no fma
float __product_error(float a, float b, float p) {
    float a1 = __upper_half(a), a0 = a - a1, b1 = __upper_half(b), b0 = b - b1;
    return a1 * b1 - p + a1 * b0 + a0 * b1 + a0 * b0;
}

double __product_error(double a, double b, double p) { return __clc_fma_64(a, b, -p); }
float __upper_half(float x) { return as_float(as_uint(x) & 0xfffff000); }

// a - q * b with one rounding, where q is close to a / b.
@needs fma
float __residual(float a, float q, float b) { return __clc_fma(-q, b, a); }

@needs no fma
float __residual(float a, float q, float b) { return a - q * b - __product_error(q, b, q * b); }

double __residual(double a, double q, double b) { return __clc_fma_64(-q, b, a); }

// 1 / x to 24 bits.
float __estimate_reciprocal(float x) { return __clc_recip(x); }
double __estimate_reciprocal(double x) { return __clc_recip_64(x); }

// 1 / x to 24 bits for a float, and to 47 for a double.
float __reciprocal(float x) { return __clc_recip(x); }
double __reciprocal(double x) {
    double r = __clc_recip_64(x);
    return __clc_fma_64(__residual(1.0, r, x), r, r);
}

// a / b within 1.5 ulp, for a divisor far from both ends of the range.
float __quotient(float a, float b) { return a * __clc_recip(b); }
double __quotient(double a, double b) {
    double r = __reciprocal(b), q = a * r;
    return __clc_fma_64(__residual(a, q, b), r, q);
}

@for T in $reals
// a / b in about half an ulp. The divisor may also be zero or infinite.
$T __ratio($T a, $T b) {
    $T r = __reciprocal(b), q = a * r;
    $T refined = mad(__residual(a, q, b), r, q), rough = a * __estimate_reciprocal(b);
    return __abs(refined) > 0.0f ? refined : rough;
}
// a + b exactly, where a is zero or the larger.
$T2 __ordered_sum($T a, $T b) {
    $T sum = a + b;
    return ($T2)(sum, a - sum + b);
}
// The whole number in a sum with the shifter.
int __unshift($T shifted) { return (int)(as_$I(shifted) - as_$I($shifter)); }
// x with its sign flipped if that of `sign` is set.
$T __times_sign($T x, $T sign) { return as_$T(as_$U(x) ^ as_$U(sign) & $signBit); }
$T __abs($T x) { return as_$T(as_$U(x) & ~$signBit); }
// 2^n, where that is a normal number.
$T __power_of_two_$T(int n) { return as_$T(($U)(uint)(n + $bias) << $fractionBits); }

// x * 2^n with one rounding, for x near 1 and |n| up to 240.
float __scale(float x, int n) {
    return x * __power_of_two_float(n >> 1) * __power_of_two_float(n - (n >> 1));
}
double __scale(double x, int n) { return __clc_ldexp_64(x, n); }

// The two results of frexp.
float __mantissa(float x) {
    float a = __abs(x), normal = a < 0x1p-126f ? x * 0x1p32f : x;
    float mantissa = as_float(as_uint(normal) & 0x807fffff | 0x3f000000);
    return __is_ordinary(x) ? mantissa : x;
}
int __exponent(float x) {
    float a = __abs(x), normal = a < 0x1p-126f ? a * 0x1p32f : a;
    int exponent = (as_int(normal) >> 23) - (a < 0x1p-126f ? 158 : 126);
    return __is_ordinary(x) ? exponent : 0;
}
double __mantissa(double x) { return __clc_frexp_mant_64(x); }
int __exponent(double x) { return __clc_frexp_exp_64(x); }

@for T in $reals
// Whether x is finite and not zero.
int __is_ordinary($T x) { return (as_$U(x) & ~$signBit) - 1 < as_$U($infinity) - 1; }
// The stored fraction of a normal number, under its leading one.
$U __significand($T x) {
    $U one = ($U)1 << $fractionBits;
    return as_$U(x) & one - 1 | one;
}
// x >> count, with the lowest bit set if any bit is lost, so that it still rounds correctly.
$U __shift_sticky($U x, int count) {
    int shift = min(count, $bits(T) - 1);
    $U kept = x >> shift;
    return kept | (kept << shift != x);
}

// The float nearest to m * 2^exponent, where m is not zero and its lowest bit is sticky.
float __round_to_float(uint m, int exponent) {
    int zeros = __clc_ffbh_uint(m), biased = exponent - zeros + 158;
    uint aligned = __shift_sticky(m << zeros, max(1 - biased, 0)), kept = aligned >> 8;
    uint rounded = kept + ((aligned & 0xff) + (kept & 1) > 0x80);
    uint bits = rounded + (max(biased - 1, 0) << 23);
    return as_float(biased > 254 ? 0x7f800000 : bits);
}

// A power of two that brings x to where the sum of a few squares neither overflows nor underflows.
@for T in $reals
$T __safe_scale($T x) {
    $T large = $either(T, 0x1p50f, 0x1p500), small = $either(T, 0x1p-50f, 0x1p-500);
    $T down = $either(T, 0x1p-90f, 0x1p-600), up = $either(T, 0x1p90f, 0x1p600);
    return x > large ? down : x < small ? up : 1.0f;
}
