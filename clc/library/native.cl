// The native_ functions, which are the transcendental unit's own operations, and the half_ ones,
// which use them wherever that keeps within 8192 ulp (OpenCL 1.2, section 6.12.2).

@for K in native half
@componentwise
float $K_recip(float x) { return __clc_recip(x); }
float $K_sqrt(float x) { return __clc_sqrt(x); }
float $K_rsqrt(float x) { return __clc_recipsqrt(x); }
float $K_exp(float x) { return __clc_exp(x * 1.442695f); }
float $K_exp2(float x) { return __clc_exp(x); }
float $K_exp10(float x) { return __clc_exp(x * 3.321928f); }
float $K_log(float x) { return __clc_log(x) * 0.6931472f; }
float $K_log2(float x) { return __clc_log(x); }
float $K_log10(float x) { return __clc_log(x) * 0.30103f; }
float $K_powr(float x, float y) { return __clc_exp(y * __clc_log(x)); }

// The unit measures angles in turns.
@componentwise
float native_sin(float x) { return __clc_sin(x * 0.15915494f); }
float native_cos(float x) { return __clc_cos(x * 0.15915494f); }
float native_tan(float x) { return native_sin(x) * __clc_recip(native_cos(x)); }
float native_divide(float x, float y) { return x * __clc_recip(y); }

@for T in float * $widths, F in sin cos tan
$T half_$F($T x) { return $F(x); }

@for T in float * $widths
$T half_divide($T x, $T y) { return __divide(x, y); }
