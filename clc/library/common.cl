// Common and geometric functions (OpenCL 1.2, sections 6.12.4 and 6.12.5).

@for T in $reals
@componentwise
$T min($T x, $T y) { return fmin(x, y); }
$T max($T x, $T y) { return fmax(x, y); }
$T clamp($T x, $T low, $T high) { return fmin(fmax(x, low), high); }
$T degrees($T x) { return x * $real(T, 57.29577951308232); }
$T radians($T x) { return x * $real(T, 0.017453292519943295); }
$T mix($T x, $T y, $T a) { return mad(y - x, a, x); }
$T step($T edge, $T x) { return x < edge ? 0.0f : 1.0f; }
$T smoothstep($T start, $T end, $T x) {
    $T t = clamp((x - start) / (end - start), ($T)0.0f, ($T)1.0f);
    return t * t * mad(t, ($T)-2.0f, ($T)3.0f);
}
$T sign($T x) { return x > 0.0f ? 1.0f : x < 0.0f ? -1.0f : x == 0.0f ? x : 0.0f; }

@for F in min max, T in $numbers * $vectors
$T $F($T x, $scalar(T) y) { return $F(x, ($T)y); }

@for T in $reals * $vectors
$T clamp($T x, $scalar(T) low, $scalar(T) high) { return clamp(x, ($T)low, ($T)high); }
$T mix($T x, $T y, $scalar(T) a) { return mix(x, y, ($T)a); }
$T step($scalar(T) edge, $T x) { return step(($T)edge, x); }
$T smoothstep($scalar(T) start, $scalar(T) end, $T x) { return smoothstep(($T)start, ($T)end, x); }

@for T in $reals
$T dot($T a, $T b) { return a * b; }
$T dot($T2 a, $T2 b) { return mad(a.y, b.y, a.x * b.x); }
$T dot($T3 a, $T3 b) { return mad(a.z, b.z, dot(a.xy, b.xy)); }
$T dot($T4 a, $T4 b) { return dot(a.xy, b.xy) + dot(a.zw, b.zw); }
$T3 cross($T3 a, $T3 b) { return mad(a.yzx, b.zxy, -a.zxy * b.yzx); }
$T4 cross($T4 a, $T4 b) { return ($T4)(cross(a.xyz, b.xyz), ($T)0.0f); }
$T length($T p) { return __abs(p); }
$T normalize($T p) {
    $T unit = sign(p);
    return p == p ? unit : p;
}

@for T in $reals * 2 3 4
$scalar(T) length($T p) {
    $scalar(T) scale = __safe_scale(__largest(fabs(p)));
    return sqrt(dot(p * scale, p * scale)) * __estimate_reciprocal(scale);
}
// Infinite components count as one and the others as zero (section 7.5.1). Scaling up comes first
// and scaling down last, so that a tiny component loses no bits on the way.
$T normalize($T p) {
    $scalar(T) largest = __largest(fabs(p)), one = 1.0f;
    $scalar(T) scale = __safe_scale(largest == $infinity ? one : largest);
    $T axes = isinf(p) ? sign(p) : p * 0.0f, direction = largest == $infinity ? axes : p;
    $scalar(T) square = dot(direction * scale, direction * scale);
    $T unit = direction * fmax(scale, one) * rsqrt(square) * fmin(scale, one);
    return square == 0.0f ? p : unit;
}

@for T in $reals * - 2 3 4
$scalar(T) distance($T a, $T b) { return length(a - b); }

@for T in float * - 2 3 4
float fast_length($T p) { return __clc_sqrt(dot(p, p)); }
float fast_distance($T a, $T b) { return fast_length(a - b); }
$T fast_normalize($T p) {
    float square = dot(p, p), inverse = __clc_recipsqrt(square);
    return square == 0.0f ? p : p * inverse;
}
