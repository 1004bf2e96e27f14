// The error and gamma functions (OpenCL 1.2, section 6.12.2).

// erf(x) for |x| up to 1.
float __erf_near_zero(float x) {
    float z = x * x;
    return x + x * $polynomial(z, 0.12837917f -0.3761263f 0.11283618f -0.026855124f 0.005190726f
        -0.0008030654f 7.919902e-05f);
}
double __erf_near_zero(double x) {
    double z = x * x;
    return mad(x, $polynomial(z, 0.12837916709551256 -0.3761263890318347 0.11283791670943219
        -0.026866170643026575 0.005223977605729029 -0.000854832591965114 0.0001205529346521502
        -1.4924712509522804e-05 1.6447154868122808e-06 -1.6206608356867929e-07
        1.3712628814674872e-08 -7.783072047256754e-10), x);
}

// erfc(a) * e^(a^2) * (1 + 2a), which stays close to one, over a half-line folded into (-1, 1)
// (Shepherd and Laframboise, 1981).
float __erfc_factor(float a) {
    float t = __quotient(a - 2.0f, a + 2.0f);
    return $polynomial(t, 1.2769784f -0.09276404f -0.16603088f 0.16405655f -0.054207567f
        -0.008066232f 0.008637416f 0.0013247355f -0.0012314941f -0.00040517095f);
}
double __erfc_factor(double a) {
    double t = __quotient(a - 4.0, a + 4.0);
    return $polynomial(t, 1.2329951186255526 -0.1396211168405629 0.015379652102605654
        0.06809705425473468 -0.10103906603555415 0.09373283499705347 -0.06633036582800896
        0.037167515554506834 -0.01619773388579129 0.005031969867658675 -0.0007577743872169101
        -0.00019925635154519826 0.00015062605246758004 -2.4399436038168495e-05
        -1.1233163987750268e-05 5.707923219574882e-06 3.11745033117895e-07 -8.193682611686321e-07
        5.719631766830752e-08 1.0165919604084003e-07 -8.833622312103646e-09 -8.672166706050641e-09);
}

@for T in $reals
$T __erfc_of_size($T x) {
    $T limit = $either(T, 11.0f, 28.0), a = __abs(x);
    a = a > limit ? limit : a;
    $T gaussian = __exp_of_product(-a, a, ($T)0.0f, ($T)0.0f);
    return gaussian * __quotient(__erfc_factor(a), mad(a, ($T)2.0f, ($T)1.0f));
}

@for T in $reals
@componentwise
$T erf($T x) {
    $T a = __abs(x), small = __erf_near_zero(a), large = 1.0f - __erfc_of_size(a);
    return __times_sign(a < 1.0f ? small : large, x);
}
$T erfc($T x) {
    $T tail = __erfc_of_size(x), middle = 1.0f - __erf_near_zero(x);
    return __abs(x) < 0.5f ? middle : x < 0.0f ? 2.0f - tail : tail;
}

// 1 / gamma(1 + f) - 1 for |f| up to 1/2.
float __inverse_gamma_excess(float f) {
    return f * $polynomial(f, 0.5772157f -0.65587807f -0.04200351f 0.16653901f -0.042180255f
        -0.009631759f 0.007107976f -0.0011010009f);
}
double __inverse_gamma_excess(double f) {
    return f * $polynomial(f, 0.5772156649015329 -0.6558780715202536 -0.04200263503410631
        0.16653861138224688 -0.04219773455471372 -0.009621971525986301 0.007218943225345257
        -0.0011651676274673378 -0.00021524141966895732 0.00012805062781414458 -2.013640741934674e-05
        -1.2522903264417375e-06 1.1377848349036204e-06 -2.008770670563576e-07);
}

// From here on, Stirling's series serves.
@let stirlingLimit = 7.5f

// The terms of Stirling's series in 1 / a, times a, for z = 1 / a^2.
float __stirling_series(float z) { return $polynomial(z, 0.083333254f -0.0027602126f); }
double __stirling_series(double z) {
    return $polynomial(z, 0.08333333333333284 -0.0027777777769969433 0.0007936504381341209
        -0.0005951684140096517 0.0008350442499324407 -0.0015995334932529962);
}

@for T in $reals
// ln(gamma(a)) as a sum.
$T2 __stirling($T a) {
    $T2 logarithm = __log_wide(a);
    $T weight = a - 0.5f, product = weight * logarithm.x, inverse = __quotient(($T)1.0f, a);
    $T2 lead = __ordered_sum(product, -a);
    $T low = mad(weight, logarithm.y, __product_error(weight, logarithm.x, product)) + lead.y;
    $T series = mad(inverse, __stirling_series(inverse * inverse), low);
    return __ordered_sum(lead.x, series + $real(T, 0.9189385332046728));
}
// gamma(a) = p / (1 + q) for a from 1/2 to the limit, by stepping down to near 1. Gives p and q.
$T2 __gamma_fraction($T a) {
    $T whole = rint(a + 1.0f) - 1.0f, product = 1.0f;
    for (int step = 1; step < 7; step++) product *= whole > (float)step ? a - (float)step : 1.0f;
    return ($T2)(product, __inverse_gamma_excess(a - whole));
}
// gamma(-a) * gamma(a)
$T __gamma_reflection($T a) { return __ratio(-$pi, a * sinpi(a)); }

@for T in $reals
@componentwise
$T tgamma($T x) {
    $T a = __abs(x), reflection = __gamma_reflection(a), result;
    if (a < $stirlingLimit) {
        $T2 parts = __gamma_fraction(a);
        $T divisor = 1.0f + parts.y, small = 1.0f / mad(x, __inverse_gamma_excess(x), x);
        $T positive = __ratio(parts.x, divisor), negative = __ratio(reflection * divisor, parts.x);
        result = a <= 0.5f ? (x == 0.0f ? 1.0f / x : small) : x > 0.0f ? positive : negative;
    } else {
        // A tiny reciprocal is scaled up until the reflection has multiplied it.
        $T2 logarithm = __stirling(a > 200.0f ? 200.0f : a) * (x > 0.0f ? 1.0f : -1.0f);
        $T size = __exp_scaled(logarithm.x, logarithm.y, x > 0.0f ? 0 : 64);
        result = x > 0.0f ? size : size * reflection * 0x1p-64f;
    }
    return x < 0.0f & x == trunc(x) ? $nan : result;
}
$T lgamma($T x) {
    $T a = __abs(x), result;
    if (a < $stirlingLimit) {
        // log1p keeps the zeros at 1 and 2 accurate.
        $T2 parts = __gamma_fraction(a);
        int is_small = a <= 0.5f;
        $T excess = __inverse_gamma_excess(a), q = is_small ? excess : parts.y;
        $T p = is_small ? 1.0f : parts.x;
        result = log1p(__ratio(p - 1.0f - q, 1.0f + q)) - log(is_small ? a : 1.0f);
    } else {
        $T huge = a * (log(a) - 1.0f), moderate = __stirling(a).x;
        result = a > 0x1p70f ? huge : moderate;
    }
    if (x < -0x1p-60f) result = log(__abs(__gamma_reflection(a))) - result;
    return x < 0.0f & x == trunc(x) ? $infinity : result;
}

@for T in $reals, P in $writable
@componentwise
$T lgamma_r($T x, $P int *sign) {
    $T whole = floor(x);
    int is_odd = trunc(0.5f * whole) != 0.5f * whole;
    *sign = x > 0.0f ? 1 : x > whole ? (is_odd ? -1 : 1) : 0;
    return lgamma(x);
}
