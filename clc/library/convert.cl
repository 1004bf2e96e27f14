// Explicit conversions (OpenCL 1.2, section 6.2.3), from type S to type T.

@for T in $integers, N in $vectors, M in - _sat * $roundings, S in $numbers
$T$N convert_$T$N$M($S$N x) { return ($T$N)($lanes(N, convert_$T$M(x.s#))); }

@for T in $reals, N in $vectors, R in $roundings, S in $numbers
$T$N convert_$T$N$R($S$N x) { return ($T$N)($lanes(N, convert_$T$R(x.s#))); }

// Between integers.

@for T in $integers, R in $roundings, S in $integers
$T convert_$T$R($S x) { return ($T)x; }
$T convert_$T_sat$R($S x) {
    $S floored = (long)$min(T) > (long)$min(S) ? max(x, ($S)$min(T)) : x;
    return ($T)((ulong)$max(T) < (ulong)$max(S) ? min(floored, ($S)$max(T)) : floored);
}

// To integers. The __to_ functions truncate and saturate, and give 0 for a NaN.

int __to_int(float x) { return __clc_flt_to_int(x); }
uint __to_uint(float x) { return __clc_flt_to_uint(x); }
int __to_int(double x) {
    int whole = __unshift(trunc(clamp(x, -0x1p31, 0x1p31 - 1.0)) + 0x1.8p52);
    return x == x ? whole : 0;
}
uint __to_uint(double x) { return __unshift(trunc(clamp(x, 0.0, 0x1p32 - 1.0)) + 0x1.8p52); }

@for T in $reals
ulong __to_ulong($T x) {
    $T high = trunc(x * 0x1p-32f);
    ulong whole = upsample(__to_uint(high), __to_uint(mad(high, ($T)-0x1p32f, x)));
    return x >= 0x1p64f ? ~0ul : whole;
}
long __to_long($T x) {
    ulong size = __to_ulong(__abs(x)), limit = x < 0.0f ? 0x8000000000000000 : 0x7fffffffffffffff;
    return __abs(x) >= 0x1p63f ? limit : x < 0.0f ? -size : size;
}
// Rounds x so that truncating it gives the mode's result.
$T __before_truncation($T x) { return x; }
$T __before_truncation_rtz($T x) { return x; }
$T __before_truncation_rte($T x) { return rint(x); }
$T __before_truncation_rtp($T x) { return ceil(x); }
$T __before_truncation_rtn($T x) { return floor(x); }

@for T in $words $longs, A in - _sat, R in $roundings, S in $reals
$T convert_$T$A$R($S x) { return __to_$T(__before_truncation$R(x)); }

@for T in $narrow, R in $roundings, S in $reals
$T convert_$T$R($S x) { return ($T)convert_int$R(x); }
$T convert_$T_sat$R($S x) { return convert_$T_sat(convert_int$R(x)); }

// To floating point. The __to_ functions round to nearest even.

@for S in char short ushort $words $reals
float __to_float($S x) { return (float)x; }

float __to_float(uchar x) { return __clc_ubyte0_flt((uint)x); }
float __to_float(ulong x) {
    int excess = __bits_above_word(x);
    return (float)(uint)__shift_sticky(x, excess) * __power_of_two_float(excess);
}
float __to_float(long x) {
    float size = __to_float(abs(x));
    return x < 0 ? -size : size;
}
// A whole number's bits under the right exponent make it a double, plus a known offset.
double __to_double(uint x) { return as_double((uint2)(x, 0x43300000u)) - 0x1p52; }
double __to_double(int x) {
    return as_double((uint2)(x ^ 0x80000000, 0x43300000u)) - 0x1.000008p52;
}
double __to_double(ulong x) {
    return fma(__to_double((uint)(x >> 32)), 0x1p32, __to_double((uint)x));
}
double __to_double(long x) {
    return fma(__to_double((int)(x >> 32)), 0x1p32, __to_double((uint)x));
}
double __to_double(float x) { return (double)x; }
double __to_double(double x) { return x; }

@for S in $narrow
double __to_double($S x) { return __to_double((int)x); }

@for T in $reals, R in - _rte, S in $numbers
$T convert_$T$R($S x) { return __to_$T(x); }

// What to add to the bits of the nearest value to round in a direction instead, given whether it
// is negative, and whether it lies above or below the exact value.
int __correction_rtz(int negative, int above, int below) { return -(negative ? below : above); }
int __correction_rtp(int negative, int above, int below) { return negative ? -below : below; }
int __correction_rtn(int negative, int above, int below) { return negative ? above : -above; }

@let directions = _rtz _rtp _rtn

// These are exact.
@for T in $reals, R in $directions, S in $narrow float
$T convert_$T$R($S x) { return __to_$T(x); }

@for R in $directions, S in $words double
double convert_double$R($S x) { return __to_double(x); }

@for R in $directions, S in $words
float convert_float$R($S x) { return __to_float$R(x); }

@for T in $reals, R in $directions, S in $longs
$T convert_$T$R($S x) { return __to_$T$R(x); }

// The greatest S rounds up to a power of two, which converting back hides by saturating.
@for T in $reals, R in $directions, S in $words $longs
$T __to_$T$R($S x) {
    $T nearest = __to_$T(x);
    $S back = __to_$S(nearest);
    return as_$T(as_$I(nearest) + __correction$R(x < 0, back > x || x == $max(S), back < x));
}

@for R in $directions
float convert_float$R(double x) {
    float nearest = (float)x;
    double back = nearest;
    return as_float(as_int(nearest) + __correction$R(x < 0.0, back > x, back < x));
}

// To the bits of a half.

@for R in - _rte
ushort __to_half$R(float x) { return __clc_flt32_to_flt16(x); }

@for R in $directions
ushort __to_half$R(float x) {
    uint nearest = __clc_flt32_to_flt16(x);
    float back = __clc_flt16_to_flt32(nearest);
    return nearest + __correction$R(x < 0.0f, back > x, back < x);
}

// Making an inexact float odd keeps the first rounding from disturbing the second.
@for R in $roundings
ushort __to_half$R(double x) {
    float truncated = convert_float_rtz(x);
    return __to_half$R(as_float(as_int(truncated) | (double)truncated != x));
}
