// The operations that the hardware lacks or only estimates: division, square roots, fused
// multiply-add and remainders. The compiler calls `__divide` and `__remainder` for `/` and `%`.

// Scaling keeps the reciprocal a normal number.
@componentwise
float __divide(float a, float b) {
    float size = __abs(b), scale = size > 0x1p96f ? 0x1p-32f : size < 0x1p-96f ? 0x1p32f : 1.0f;
    return a * __clc_recip(b * scale) * scale;
}
float __divide_exact(float a, float b) {
    float x = __mantissa(a), y = __mantissa(b), estimate = x * __clc_recip(y);
    uint divisor = __significand(y);
    // An underestimate of the quotient's leading bits leaves a remainder that fits a word.
    uint rough = (uint)(__abs(estimate) * 0x1p26f) - 32;
    uint rest = (__significand(x) << 26) - rough * divisor;
    uint quotient = rough + rest / divisor | (rest % divisor != 0);
    float rounded = __round_to_float(quotient, __exponent(a) - __exponent(b) - 26);
    return __is_ordinary(estimate) ? __times_sign(rounded, estimate) : estimate;
}
// The true quotient of the mantissas lies between q and one of its neighbours. A normal result is
// the nearer of the two. A subnormal one is rounded again, so it takes the one that is not a tie.
double __divide(double a, double b) {
    double x = __abs(__mantissa(a)), y = __abs(__mantissa(b));
    double q = __quotient(x, y), rest = __residual(x, q, y);
    double neighbour = as_double(as_long(q) + (rest > 0.0 ? 1 : -1));
    int exponent = __exponent(a) - __exponent(b);
    int lost_bits = -1021 - exponent - (q >= 1.0);
    int is_nearer = __abs(__residual(x, neighbour, y)) < __abs(rest);
    int may_tie = rest != 0.0 && (as_int2(q).x & 1) == (lost_bits == 1);
    double rounded = __scale((lost_bits > 0 ? may_tie : is_nearer) ? neighbour : q, exponent);
    double special = x * __clc_recip_64(y);
    return __times_sign(__times_sign(q > 0.0 ? rounded : special, a), b);
}

// Two of Newton's steps take a float's reciprocal to within 2 of 2^64 / b, from below. That
// leaves the quotient at most 2 short. Gives the quotient and the remainder.
ulong2 __divide_with_remainder(ulong a, ulong b) {
    float rough = (float)(uint)(b >> 32) * 0x1p32f + (float)(uint)b;
    ulong inverse = __to_ulong(__clc_recip(rough) * 0x1.fffffp63f);
    inverse += mul_hi(inverse, -b * inverse);
    inverse += mul_hi(inverse, -b * inverse);
    ulong quotient = mul_hi(a, inverse), rest = a - quotient * b;
    uint once = rest >= b;
    rest -= once ? b : 0;
    uint twice = rest >= b;
    return (ulong2)(quotient + (once + twice), rest - (twice ? b : 0));
}

@componentwise
ulong __divide(ulong a, ulong b) { return __divide_with_remainder(a, b).x; }
ulong __remainder(ulong a, ulong b) { return __divide_with_remainder(a, b).y; }
long __divide(long a, long b) {
    ulong quotient = __divide(abs(a), abs(b));
    return (a ^ b) < 0 ? -quotient : quotient;
}
long __remainder(long a, long b) {
    ulong rest = __remainder(abs(a), abs(b));
    return a < 0 ? -rest : rest;
}

@componentwise
float sqrt(float x) { return __clc_sqrt(x); }
float __sqrt_exact(float x) { return __clc_sqrt(x); }
float rsqrt(float x) { return __clc_recipsqrt(x); }
// A root is correctly rounded if its products with its two neighbours enclose m (Tuckerman's test).
double sqrt(double x) {
    int exponent = __exponent(x) >> 1;
    double m = __scale(x, -2 * exponent), inverse = __refined_rsqrt(m), rough = m * inverse;
    double root = mad(__residual(m, rough, rough), 0.5 * inverse, rough);
    double above = as_double(as_long(root) + 1), below = as_double(as_long(root) - 1);
    int too_small = __residual(m, root, above) > 0.0, too_large = __residual(m, root, below) <= 0.0;
    double rounded = __scale(too_small ? above : too_large ? below : root, exponent);
    return x == 0.0 || x == as_double(0x7ff0000000000000) ? x : rounded;
}
double rsqrt(double x) {
    double estimate = __clc_recipsqrt_64(x), refined = __improve_rsqrt(x, __refined_rsqrt(x));
    return __is_ordinary(x) ? refined : estimate;
}

// One of Newton's steps from y towards 1 / sqrt(x).
double __improve_rsqrt(double x, double y) { return mad(__residual(1.0, x * y, y), 0.5 * y, y); }
double __refined_rsqrt(double x) { return __improve_rsqrt(x, __clc_recipsqrt_64(x)); }

@for T in $reals
@componentwise
$T cbrt($T x) {
    int exponent = __exponent(x), third = (int)__clc_rndne((float)exponent * 0.33333334f);
    $T m = __abs(__mantissa(x)) * __power_of_two_$T(exponent - 3 * third);
    $T root = __clc_exp(__clc_log((float)m) * 0.33333334f);
    root = __improve_cbrt(m, $either(T, root, __improve_cbrt(m, root)));
    $T result = __times_sign(root * __power_of_two_$T(third), x);
    return __is_ordinary(x) ? result : x;
}
$T hypot($T x, $T y) {
    $T result = length(($T2)(x, y));
    return fmax(__abs(x), __abs(y)) == $infinity ? $infinity : result;
}

@for T in $reals
$T __improve_cbrt($T x, $T y) {
    $T square = y * y;
    return mad(__residual(x, square, y), __estimate_reciprocal(3.0f * square), y);
}

@componentwise
float mad(float a, float b, float c) { return __clc_muladd(a, b, c); }
double mad(double a, double b, double c) { return __clc_fma_64(a, b, c); }
double fma(double a, double b, double c) { return __clc_fma_64(a, b, c); }

@needs fma
@componentwise
float fma(float a, float b, float c) { return __clc_fma(a, b, c); }

// The product and the addend are aligned below bit 62 of a long, added, and rounded once.
@needs no fma
@componentwise
float fma(float a, float b, float c) {
    uint x = __significand(__mantissa(a)), y = __significand(__mantissa(b));
    ulong product = upsample(__clc_mulhi_uint24(x, y), __clc_mul_uint24(x, y)) << 14;
    ulong addend = c == 0.0f ? 0 : (ulong)__significand(__mantissa(c)) << 38;
    int product_exponent = __exponent(a) + __exponent(b);
    int addend_exponent = c == 0.0f ? product_exponent : __exponent(c);
    int exponent = max(product_exponent, addend_exponent);
    product = __shift_sticky(product, exponent - product_exponent);
    addend = __shift_sticky(addend, exponent - addend_exponent);
    long sum = ((as_int(a) ^ as_int(b)) < 0 ? -product : product) + (c < 0.0f ? -addend : addend);
    ulong size = abs(sum);
    int excess = __bits_above_word(size);
    float rounded = __round_to_float((uint)__shift_sticky(size, excess), exponent + excess - 62);
    float result = sum == 0 ? 0.0f : sum < 0 ? -rounded : rounded;
    int is_finite = isfinite(c);
    return __is_ordinary(a) & __is_ordinary(b) ? (is_finite ? result : c) : a * b + c;
}

int __bits_above_word(ulong x) { return 32 - clz((uint)(x >> 32)); }

@for T in $reals
// |x| modulo |y| exactly, and the low bits of the quotient. Each round of this long division takes
// as many bits as the reciprocal is good for, and leaves a remainder of either sign.
$T __modulo($T x, $T y, uint *low_bits) {
    $T a = __abs(x), b = __abs(y);
    $T rest = __mantissa(a), divisor = __mantissa(b), inverse = __reciprocal(divisor);
    int left = max(__exponent(a) - __exponent(b), 0);
    uint quotient = 0;
    do {
        int step = min(left, $either(T, 19, 29));
        rest *= __power_of_two_$T(step);
        $T shifted = mad(rest, inverse, $shifter);
        rest = __residual(rest, shifted - $shifter, divisor);
        quotient = (quotient << step) + __unshift(shifted);
        left -= step;
    } while (left > 0);
    int is_over = rest < 0.0f, is_valid = a < $infinity && b > 0.0f;
    $T result = ldexp(is_over ? rest + divisor : rest, __exponent(b));
    *low_bits = a < b || !is_valid ? 0 : quotient - is_over;
    return !is_valid ? $nan : a < b ? a : result;
}

@for T in $reals
@componentwise
$T fmod($T x, $T y) {
    uint quotient;
    return copysign(__modulo(x, y, &quotient), x);
}
$T remainder($T x, $T y) {
    int quotient;
    return remquo(x, y, &quotient);
}

@for T in $reals, P in $writable
@componentwise
$T remquo($T x, $T y, $P int *low_bits) {
    uint quotient;
    $T rest = __abs(__modulo(x, y, &quotient)), other = __abs(y) - rest;
    int rounds_up = rest > other || rest == other && (quotient & 1);
    int bits = quotient + rounds_up & 0x7f;
    *low_bits = (as_$I(x) ^ as_$I(y)) < 0 ? -bits : bits;
    return __times_sign(rounds_up ? -other : rest, x);
}
