// The maths functions with exact results: signs, rounding, and the parts of a number
// (OpenCL 1.2, section 6.12.2).

@componentwise
float floor(float x) { return __clc_floor(x); }
float ceil(float x) { return __clc_ceil(x); }
float trunc(float x) { return __clc_trunc(x); }
float rint(float x) { return __clc_rndne(x); }
float fmin(float x, float y) { return __clc_min(x, y); }
float fmax(float x, float y) { return __clc_max(x, y); }
float ldexp(float x, int n) {
    return __scale(__mantissa(x), clamp(__exponent(x) + clamp(n, -400, 400), -160, 160));
}
float nan(uint code) { return as_float(code | 0x7fc00000); }

@componentwise
double floor(double x) {
    double whole = trunc(x);
    return whole > x ? whole - 1.0 : whole;
}
double ceil(double x) { return -floor(-x); }
double trunc(double x) {
    double a = __abs(x), whole = __times_sign(a - __clc_fract_64(a), x);
    return a < 0x1p52 ? whole : x;
}
double rint(double x) {
    double a = __abs(x), whole = __times_sign(a + 0x1p52 - 0x1p52, x);
    return a < 0x1p52 ? whole : x;
}
double fmin(double x, double y) { return __clc_min_64(x, y); }
double fmax(double x, double y) { return __clc_max_64(x, y); }
double ldexp(double x, int n) { return __clc_ldexp_64(x, n); }
double nan(ulong code) { return as_double(code | 0x7ff8000000000000); }

@for T in $reals
@componentwise
$T fabs($T x) { return __abs(x); }
$T copysign($T x, $T y) { return as_$T(bitselect(as_$U(x), as_$U(y), $signBit)); }
$T round($T x) {
    $T a = __abs(x), whole = trunc(a);
    return __times_sign(a - whole >= 0.5f ? whole + 1.0f : whole, x);
}
$T fdim($T x, $T y) { return x <= y ? 0.0f : x - y; }
$T nextafter($T x, $T y) {
    $T stepped = as_$T(as_$I(x) + ((x < y) == (x > 0.0f) ? 1 : -1));
    $T least = copysign(as_$T(($I)1), y);
    return x == y ? y : x != x || y != y ? x + y : x == 0.0f ? least : stepped;
}
int ilogb($T x) {
    int exponent = __exponent(x) - 1;
    return __is_ordinary(x) ? exponent : x == 0.0f ? -0x7fffffff - 1 : 0x7fffffff;
}
$T logb($T x) {
    $T exponent = (float)(__exponent(x) - 1), special = x == 0.0f ? -$infinity : __abs(x);
    return __is_ordinary(x) ? exponent : special;
}

@for T in $reals
@needs 1.1
@componentwise
$T maxmag($T x, $T y) {
    $T a = __abs(x), b = __abs(y), tie = fmax(x, y);
    return a > b ? x : b > a ? y : tie;
}
$T minmag($T x, $T y) {
    $T a = __abs(x), b = __abs(y), tie = fmin(x, y);
    return a < b ? x : b < a ? y : tie;
}

@for T in $reals, P in $writable
@componentwise
$T frexp($T x, $P int *exponent) {
    *exponent = __exponent(x);
    return __mantissa(x);
}
$T modf($T x, $P $T *whole) {
    $T part = trunc(x);
    *whole = part;
    return copysign(x == part ? 0.0f : x - part, x);
}
$T fract($T x, $P $T *whole) {
    $T part = floor(x), zero = copysign(($T)0.0f, x);
    $T fraction = fmin(x - part, $either(T, 0x1.fffffep-1f, 0x1.fffffffffffffp-1));
    *whole = part;
    return __is_ordinary(x) ? fraction : x == x ? zero : x;
}

@for T in $reals * $vectors
$T fmin($T x, $scalar(T) y) { return fmin(x, ($T)y); }
$T fmax($T x, $scalar(T) y) { return fmax(x, ($T)y); }
$T ldexp($T x, int n) { return ldexp(x, (int$width(T))n); }
