// Trigonometric functions and their inverses (OpenCL 1.2, section 6.12.2).
//
// An angle is reduced to r + quadrant * pi / 2 with |r| at most pi / 4.

// Below this, subtracting pi / 2 piece by piece is accurate enough (Cody and Waite, 1980).
@let nearLimit = $either(T, 0x1p13f, 0x1p30)

// All but the last piece have 11 bits, so their products with n are exact.
float __minus_quadrants(float a, float n) {
    float r = a - n * 0x1.92p0f - n * 0x1.fb4p-12f - n * 0x1.444p-24f;
    return r - n * 0x1.68cp-39f - n * 0x1.1a6264p-54f;
}
double __minus_quadrants(double a, double n) {
    double r = fma(n, -0x1.1a62633145c07p-54, fma(n, -0x1.921fb54442d18p0, a));
    return fma(n, 0x1.f1976b7ed8fbcp-110, r);
}

// The bits of 2 / pi, after a word of zeros.
constant uint __two_over_pi[] = {
    0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
    0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5,
    0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff,
    0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7,
    0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046
};

// The word of 2 / pi whose lowest bit has the weight 2^-last.
uint __two_over_pi_float(int last) {
    int word = last + 31 >> 5;
    return __clc_bit_align_int(__two_over_pi[word - 1], __two_over_pi[word], (uint)-last);
}
ulong __two_over_pi_double(int last) {
    return upsample(__two_over_pi_float(last - 32), __two_over_pi_float(last));
}

@for T in $reals
@componentwise
$T __reduce_near($T a, int *quadrant) {
    $T shifted = mad(a, $real(T, 0.6366197723675814), $shifter);
    *quadrant = __unshift(shifted);
    return __minus_quadrants(a, shifted - $shifter);
}
// Multiplies a by the only bits of 2 / pi that matter to the quadrant and its fraction (Payne and
// Hanek, 1983), and replaces r and the quadrant if a is beyond the limit.
$T __reduce_far($T a, $T r, int near_quadrant, int *quadrant) {
    int is_far = a > $nearLimit && a < $infinity, bits = $bits(T);
    int exponent = (int)(as_$U(is_far ? a : $nearLimit) >> $fractionBits) - $bias - $fractionBits;
    $U m = __significand(a), middle = __two_over_pi_$T(exponent - 2 + 2 * bits);
    $U carried = mul_hi(m, __two_over_pi_$T(exponent - 2 + 3 * bits)), low = m * middle + carried;
    $U high = m * __two_over_pi_$T(exponent - 2 + bits) + mul_hi(m, middle) + (low < carried);
    // Two bits of quadrant lead. A fraction above a half counts back from the next quadrant.
    $U backwards = ($I)(high << 2) >> bits - 1;
    $U upper = (high << 2 | low >> bits - 2) ^ backwards, lower = low << 2 ^ backwards;
    int zeros = (int)clz(upper);
    $U fraction = upper << zeros | lower >> bits - zeros;
    $U angle = mul_hi(fraction, $either(T, 0xc90fdaa2u, 0xc90fdaa22168c235ul));
    $T far = __to_$T(angle) * __power_of_two_$T(1 - bits - zeros);
    *quadrant = is_far ? (int)(high >> bits - 2) - (int)backwards : near_quadrant;
    return is_far ? (backwards ? -far : far) : r;
}

@for T in $reals
$T __largest($T x) { return x; }

@for T in $reals * $vectors
$scalar(T) __largest($T x) {
    $scalar(T) largest = x.s0;
    $lanes(T, largest = fmax(largest, x.s#));
    return largest;
}

// A vector takes the slow path as a whole, so that its components share bundles on the fast one.
@for T in $reals * $widths
$T __reduce($T x, int$width(T) *quadrant) {
    $T a = fabs(x), r = __reduce_near(a, quadrant);
    if (__largest(a) > $nearLimit) r = __reduce_far(a, r, *quadrant, quadrant);
    return r;
}
$T sin($T x) {
    int$width(T) quadrant;
    $T r = __reduce(x, &quadrant);
    return __sine(r, quadrant, x);
}
$T cos($T x) {
    int$width(T) quadrant;
    $T r = __reduce(x, &quadrant);
    return __cosine(r, quadrant);
}
$T tan($T x) {
    int$width(T) quadrant;
    $T r = __reduce(x, &quadrant);
    return __tangent(r, quadrant, x);
}

@for T in $reals * $widths, P in $writable
$T sincos($T x, $P $T *cosine) {
    int$width(T) quadrant;
    $T r = __reduce(x, &quadrant);
    *cosine = __cosine(r, quadrant);
    return __sine(r, quadrant, x);
}

// sin(r) and cos(r) for |r| up to pi / 4.
float2 __sincos_near_zero(float r) {
    float z = r * r;
    float sine = $polynomial(z, -0.16666654f 0.0083321165f -0.00019509955f);
    float cosine = $polynomial(z, -0.5f 0.041666646f -0.0013887305f 2.4431425e-05f);
    return (float2)(r + r * z * sine, 1.0f + z * cosine);
}
double2 __sincos_near_zero(double r) {
    double z = r * r;
    double sine = $polynomial(z, -0.1666666666666663 0.008333333333321815 -0.00019841269829316838
        2.755731351734591e-06 -2.505073012035319e-08 1.5895135709953255e-10);
    double cosine = $polynomial(z, -0.5 0.04166666666666658 -0.0013888888888871204
        2.4801587287775836e-05 -2.75573138848699e-07 2.087566244606825e-09 -1.1356611871495988e-11);
    return (double2)(mad(r * z, sine, r), mad(z, cosine, 1.0));
}

// The functions of a reduced angle. The odd ones take the sign of x, the angle before reduction.
@for T in $reals
@componentwise
$T __cosine($T r, int quadrant) { return __sine(r, quadrant + 1, ($T)0.0f); }
$T __sine($T r, int quadrant, $T x) {
    $T2 both = __sincos_near_zero(r);
    $U flip = ($U)(uint)quadrant << $bits(T) - 2;
    return __times_sign(quadrant & 1 ? both.y : both.x, as_$T(flip ^ as_$U(x)));
}
$T __tangent($T r, int quadrant, $T x) {
    $T2 both = __sincos_near_zero(r), turned = quadrant & 1 ? both.yx : both;
    return __times_sign(__ratio(quadrant & 1 ? -turned.x : turned.x, turned.y), x);
}

// The sine of |x| half turns plus some quadrants, with +0 for every zero. The reduction is exact.
@for T in $reals
$T __sine_of_half_turns($T x, int quadrants) {
    $T a = __abs(x), within = mad(trunc(0.5f * a), ($T)-2.0f, a);
    $T shifted = mad(within, ($T)2.0f, $shifter), rest = mad(shifted - $shifter, ($T)-0.5f, within);
    $T r = mad(rest, $pi, rest * $either(T, -0x1.777a5cp-24f, 0x1.1a62633145c07p-53));
    $T sine = __sine(r, __unshift(shifted) + quadrants, ($T)0.0f);
    return sine == 0.0f ? 0.0f : sine;
}

@for T in $reals
@componentwise
$T sinpi($T x) { return __times_sign(__sine_of_half_turns(x, 0), x); }
$T cospi($T x) { return __sine_of_half_turns(x, 1); }
$T tanpi($T x) { return __ratio(sinpi(x), cospi(x)); }

// atan(t) for t from 0 to 1.
float __atan_to_one(float t) {
    float z = t * t;
    return t + t * z * $polynomial(z, -0.33333144f 0.19993566f -0.14209399f 0.10659566f
        -0.075386465f 0.043053366f -0.016271403f 0.002896782f);
}
double __atan_to_one(double t) {
    double z = t * t;
    return mad(t * z, $polynomial(z, -0.3333333333333305 0.19999999999948692 -0.14285714282430603
        0.11111111003070195 -0.09090906936789253 0.07692279100140803 -0.06666398235336478
        0.05880494215121533 -0.05253372740204917 0.047218377827638054 -0.042179326019381215
        0.036616927426597876 -0.029864802868332926 0.02193745271999353 -0.013856385748353765
        0.007165514589975707 -0.0028690958167492484 0.00082577409857579 -0.0001509669088532969
        1.3106194468563715e-05), t);
}

// (asin(s) / s - 1) / z for z = s^2 up to 1/4.
float __asin_series(float z) {
    return $polynomial(z, 0.16666754f 0.07495277f 0.045471452f 0.024178796f 0.0421625f);
}
double __asin_series(double z) {
    return $polynomial(z, 0.16666666666665406 0.07500000000335101 0.04464285683105815
        0.03038195899692208 0.0223717618113127 0.01735964424884176 0.013885856581683516
        0.01216504090053214 0.006546235643823274 0.019478022070293 -0.016145358394133603
        0.03185833708891584);
}

@for T in $reals
// asin(a) up to 1/2, and acos(a) above.
$T __asin_or_acos($T a) {
    $T z = a <= 0.5f ? a * a : mad(a, ($T)-0.5f, ($T)0.5f), chord = 2.0f * sqrt(z);
    $T s = a <= 0.5f ? a : chord;
    return mad(s * z, __asin_series(z), s);
}
// pi / 2 - angle
$T __complement($T angle) {
    return $halfPi - (angle - $either(T, -0x1.777a5cp-25f, 0x1.1a62633145c07p-54));
}

@for T in $reals
@componentwise
$T asin($T x) {
    $T a = __abs(x), angle = __asin_or_acos(a), other = __complement(angle);
    return __times_sign(a <= 0.5f ? angle : other, x);
}
$T acos($T x) {
    $T a = __abs(x), angle = __asin_or_acos(a), middle = __complement(__times_sign(angle, x));
    return a <= 0.5f ? middle : x > 0.0f ? angle : $pi - angle;
}
$T atan($T x) {
    $T a = __abs(x), inverse = __quotient(($T)1.0f, fmin(a, ($T)0x1p100f));
    $T angle = __atan_to_one(a > 1.0f ? inverse : a), other = __complement(angle);
    return __times_sign(a > 1.0f ? other : angle, x);
}
$T atan2($T y, $T x) {
    $T a = __abs(x), b = __abs(y), slope = (b > a ? a : b) / (b > a ? b : a);
    $T angle = __atan_to_one(a != b ? slope : a == 0.0f ? 0.0f : 1.0f), other = __complement(angle);
    angle = b > a ? other : angle;
    return __times_sign(as_$I(x) < 0 ? $pi - angle : angle, y);
}
$T asinpi($T x) { return __ratio(asin(x), $pi); }
$T acospi($T x) { return __ratio(acos(x), $pi); }
$T atanpi($T x) { return __ratio(atan(x), $pi); }
$T atan2pi($T y, $T x) { return __ratio(atan2(y, x), $pi); }
