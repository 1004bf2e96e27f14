// Exponentials and hyperbolic functions (OpenCL 1.2, section 6.12.2).

// e^r - 1 for |r| up to ln(2) / 2.
float __expm1_near_zero(float r) {
    return r + r * r * $polynomial(r, 0.5f 0.16666536f 0.04166647f 0.008367432f 0.0013934572f);
}
double __expm1_near_zero(double r) {
    return mad(r * r, $polynomial(r, 0.5 0.16666666666666677 0.04166666666666668
        0.008333333333321166 0.001388888888887721 0.0001984126988778142 2.48015873415635e-05
        2.7557242153032225e-06 2.7557258007328965e-07 2.5109868595230767e-08
        2.0919983435623284e-09), r);
}

@for T in $reals
// Gives m such that e^(x + tail) = (1 + m) * 2^n. The tail must be small.
$T __exp_parts($T x, $T tail, int *n) {
    $T limit = $either(T, 160.0f, 1100.0), bounded = x > limit ? limit : x < -limit ? -limit : x;
    $T shifted = mad(bounded, $inverseLnTwo, $shifter), k = shifted - $shifter;
    $T low = mad(k, -$lnTwoLow, bounded == x ? tail : 0.0f);
    *n = __unshift(shifted);
    return __expm1_near_zero(mad(k, -$lnTwoHigh, bounded) + low);
}
// e^(x + tail) * 2^extra
$T __exp_scaled($T x, $T tail, int extra) {
    int n;
    $T m = __exp_parts(x, tail, &n);
    return __scale(1.0f + m, n + extra);
}
// e^(x * (high + low) + tail), with the product kept in twice the precision.
$T __exp_of_product($T x, $T high, $T low, $T tail) {
    $T product = x * high;
    return __exp_scaled(product, __product_error(x, high, product) + mad(x, low, tail), 0);
}

// 2^(x * (high + low)), where high has 12 bits, so that the first exponent is exact. Its tiny term
// passes on every NaN, and fmax removes the NaN that an infinite x leaves in the second.
float __exp2_of_product(float x, float high, float low) {
    float upper = __upper_half(x), rest = (x - upper) * high + x * low;
    return __clc_exp(upper * high + x * 0x1p-100f) * __clc_exp(fmax(rest, -1.0f));
}

@componentwise
float exp(float x) { return __exp2_of_product(x, 0x1.714p0f, 0x1.47652cp-12f); }
float exp2(float x) { return __clc_exp(x); }
float exp10(float x) { return __exp2_of_product(x, 0x1.a92p1f, 0x1.4f097ap-11f); }
double exp(double x) { return __exp_scaled(x, 0.0, 0); }
double exp2(double x) {
    return __exp_of_product(x, 0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56, 0.0);
}
double exp10(double x) {
    return __exp_of_product(x, 0x1.26bb1bbb55516p1, -0x1.f48ad494ea3e9p-53, 0.0);
}

// sinh(x) for |x| up to 1.
float __sinh_near_zero(float x) {
    float z = x * x;
    return x + x * z * $polynomial(z, 0.1666672f 0.008330181f 0.00020379398f);
}
double __sinh_near_zero(double x) {
    double z = x * x;
    return mad(x * z, $polynomial(z, 0.16666666666666669 0.00833333333333297 0.00019841269841531202
        2.755731913037927e-06 2.5052126856094766e-08 1.605700052085293e-10 7.765897596002476e-13),
        x);
}

// (e^a + sign * e^-a) / 2, which overflows only when the result does.
@for T in $reals
$T __mean_of_exponentials($T a, $T sign) {
    $T larger = __exp_scaled(a, ($T)0.0f, -1);
    return larger + __quotient(0.25f * sign, fmin(larger, ($T)0x1p60f));
}

@for T in $reals
@componentwise
$T expm1($T x) {
    int n;
    $T m = __exp_parts(x, ($T)0.0f, &n);
    // Working with half of 2^n keeps the largest results finite.
    $T power = __power_of_two_$T(clamp(n - 1, -100, $bias));
    $T result = 2.0f * mad(power, m, power - 0.5f);
    return n == 0 ? (x == 0.0f ? x : m) : n > $bias + 1 && x == x ? $infinity : result;
}
$T cosh($T x) { return __mean_of_exponentials(__abs(x), ($T)1.0f); }
$T sinh($T x) {
    $T a = __abs(x), small = __sinh_near_zero(a), large = __mean_of_exponentials(a, ($T)-1.0f);
    return __times_sign(a < 1.0f ? small : large, x);
}
$T tanh($T x) {
    $T a = __abs(x), m = expm1(a > 20.0f ? 40.0f : a + a), ratio = __ratio(m, m + 2.0f);
    return __times_sign(a < 0x1p-30f ? a : ratio, x);
}
// Far from zero both inverses are ln(2x), where the square would overflow.
$T asinh($T x) {
    $T a = __abs(x), square = a * a, near = a + __ratio(square, 1.0f + sqrt(1.0f + square));
    int is_far = a > 0x1p60f;
    return __times_sign(log1p(is_far ? a : near) + (is_far ? $lnTwo : 0.0f), x);
}
$T acosh($T x) {
    $T excess = x - 1.0f, near = excess + sqrt(mad(excess, excess, excess + excess));
    int is_far = x > 0x1p60f;
    $T result = log1p(is_far ? x : near) + (is_far ? $lnTwo : 0.0f);
    return x < 1.0f ? $nan : result;
}
$T atanh($T x) {
    $T a = __abs(x);
    return __times_sign(0.5f * log1p(__ratio(a + a, 1.0f - a)), x);
}
