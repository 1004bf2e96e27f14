// Logarithms and powers (OpenCL 1.2, section 6.12.2).
//
// x is split into (1 + f) * 2^k with 1 + f within a factor of sqrt(2) of one. Then, with
// s = f / (2 + f), ln(1 + f) = 2 atanh(s) = 2s + s^3 Q(s^2).

// Gives f and k.
float2 __log_split(float x) {
    int is_tiny = x < 0x1p-126f, bits = as_int(is_tiny ? x * 0x1p32f : x);
    int k = bits - as_int(0.70710677f) >> 23;
    return (float2)(as_float(bits - (k << 23)) - 1.0f, (float)(is_tiny ? k - 32 : k));
}
double2 __log_split(double x) {
    int k = __exponent(x) - (__mantissa(x) < 0.7071067811865476);
    return (double2)(__scale(x, -k) - 1.0, (double)(float)k);
}

// Q(z)
float __log_series(float z) { return $polynomial(z, 0.66666776f 0.39977574f 0.29871237f); }
double __log_series(double z) {
    return $polynomial(z, 0.6666666666666737 0.3999999999939863 0.28571428745551214
        0.22222198273544116 0.1818357906686337 0.1531368752092411 0.14799487338447104);
}

// s^3 Q(s^2) as a sum. A double's greater range of exponents needs more bits of it.
float2 __log_cubic(float s) { return (float2)(s * s * s * __log_series(s * s), 0.0f); }
double2 __log_cubic(double s) {
    double z = s * s, cube = z * s, two_thirds = 0x1.5555555555555p-1;
    double cube_error = mad(__product_error(s, s, z), s, __product_error(z, s, cube));
    double rest = mad(z, $polynomial(z, 0.4000000000000239 0.28571428570044294 0.22222222528754548
        0.18181783660315645 0.15386787573987357 0.132561560535871 0.13202150523111494),
        0x1.5555555555555p-55);
    double high = cube * two_thirds;
    double low = mad(cube_error, two_thirds, __product_error(cube, two_thirds, high));
    return __ordered_sum(high, mad(cube, rest, low));
}

@for T in $reals
// f - ln(1 + f). Subtracting this small amount from the exact f loses little.
$T __log_deficit($T f) {
    $T s = __quotient(f, 2.0f + f), z = s * s;
    return s * mad(-z, __log_series(z), f);
}
// `result` if x is positive and finite, and otherwise any logarithm of x.
$T __log_or_special($T x, $T result) {
    return x > 0.0f ? (x < $infinity ? result : x) : x == 0.0f ? -$infinity : $nan;
}
// ln((1 + f) * 2^k) + tail
$T __log_of_parts($T f, $T k, $T tail) {
    return mad(k, $lnTwoHigh, f - (__log_deficit(f) - mad(k, $lnTwoLow, tail)));
}
// ln(1 + f) * (high + low) + tail
$T __scaled_log1p($T f, $T high, $T low, $T tail) {
    return mad(f, high, mad(__log_deficit(f), -high, mad(f, low, tail)));
}
// ln(x) as a sum.
$T2 __log_wide($T x) {
    $T2 parts = __log_split(x), divisor = __ordered_sum(($T)2.0f, parts.x);
    $T f = parts.x, k = parts.y, s = __quotient(f, divisor.x);
    $T s_error = mad(-s, divisor.y, __residual(f, s, divisor.x)) * __reciprocal(divisor.x);
    $T2 cubic = __log_cubic(s), linear = __ordered_sum(k * $lnTwoHigh, s + s);
    $T2 sum = __ordered_sum(linear.x, cubic.x);
    $T low = mad(s_error, mad(s + s, s, ($T)2.0f), mad(k, $lnTwoLow, cubic.y)) + (linear.y + sum.y);
    return ($T2)(__log_or_special(x, sum.x), low);
}
// |x|^(y + tail)
$T __power($T x, $T y, $T tail) {
    $T2 logarithm = __log_wide(__abs(x));
    return __exp_of_product(y, logarithm.x, logarithm.y, tail * logarithm.x);
}

@for T in $reals
@componentwise
$T log($T x) {
    $T2 parts = __log_split(x);
    return __log_or_special(x, __log_of_parts(parts.x, parts.y, ($T)0.0f));
}
$T log2($T x) {
    $T2 parts = __log_split(x);
    $T low = $either(T, 0x1.4ae0cp-26f, 0x1.777d0ffda0d24p-56);
    return __log_or_special(x, parts.y + __scaled_log1p(parts.x, $inverseLnTwo, low, ($T)0.0f));
}
$T log10($T x) {
    $T2 parts = __log_split(x);
    $T high = $real(T, 0.4342944819032518);
    $T low = $either(T, -0x1.5b235ep-27f, 0x1.95355baaafad3p-57);
    $T octaves = parts.y * $either(T, 0x1.344p-2f, 0x1.34413509f78p-2);
    $T tail = parts.y * $either(T, 0x1.3509f8p-18f, 0x1.fef311f12b358p-46);
    return __log_or_special(x, octaves + __scaled_log1p(parts.x, high, low, tail));
}
// Near zero x itself is f. Elsewhere, what rounding took from 1 + x is put back to first order.
$T log1p($T x) {
    $T sum = 1.0f + x, lost = (x - (sum - 1.0f)) * __estimate_reciprocal(sum);
    $T2 parts = __log_split(sum);
    int is_near = parts.y == 0.0f;
    $T result = __log_of_parts(is_near ? x : parts.x, parts.y, is_near ? 0.0f : lost);
    return __log_or_special(sum, x == 0.0f ? x : result);
}
// The square is a case of its own so that the common pow(x, 2) folds to one multiplication.
$T pow($T x, $T y) {
    $T size = __power(x, y, ($T)0.0f), with_sign = __times_sign(size, x);
    int is_whole = trunc(y) == y, is_odd = is_whole & trunc(0.5f * y) != 0.5f * y;
    int is_one = y == 0.0f | x == 1.0f | x == -1.0f & __abs(y) == $infinity;
    int is_complex = x < 0.0f && x > -$infinity && !is_whole;
    return y == 2.0f ? x * x : is_one ? 1.0f : is_complex ? $nan : is_odd ? with_sign : size;
}
$T powr($T x, $T y) {
    $T size = __power(x, y, ($T)0.0f);
    return x < 0.0f ? $nan : size;
}
$T pown($T x, int n) {
    // Either part of n fits a float.
    $T2 y = __ordered_sum(($T)(float)(n & -256), ($T)(float)(n & 255));
    $T size = __power(x, y.x, y.y), with_sign = __times_sign(size, x);
    return n == 2 ? x * x : n == 0 ? 1.0f : n & 1 ? with_sign : size;
}
$T rootn($T x, int n) {
    $T degree = __to_$T(n), y = __quotient(($T)1.0f, degree);
    $T size = __power(x, y, __residual(($T)1.0f, y, degree) * y), with_sign = __times_sign(size, x);
    return n & 1 ? with_sign : n == 0 || x < 0.0f ? $nan : size;
}
