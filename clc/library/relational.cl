// Relational and shuffle functions (OpenCL 1.2, sections 6.12.6 and 6.12.12).

// The operators already give 1 for a true scalar and -1 for a true component.
@for T in $reals * $widths
$truth(T) isequal($T x, $T y) { return x == y; }
$truth(T) isnotequal($T x, $T y) { return x != y; }
$truth(T) isgreater($T x, $T y) { return x > y; }
$truth(T) isgreaterequal($T x, $T y) { return x >= y; }
$truth(T) isless($T x, $T y) { return x < y; }
$truth(T) islessequal($T x, $T y) { return x <= y; }
$truth(T) islessgreater($T x, $T y) { return x < y | x > y; }
$truth(T) isfinite($T x) { return fabs(x) < $infinity; }
$truth(T) isinf($T x) { return fabs(x) == $infinity; }
$truth(T) isnan($T x) { return x != x; }
$truth(T) isnormal($T x) { return fabs(x) >= $leastNormal & fabs(x) < $infinity; }
$truth(T) isordered($T x, $T y) { return x == x & y == y; }
$truth(T) isunordered($T x, $T y) { return x != x | y != y; }
$truth(T) signbit($T x) { return as_$I(x) < 0; }

@for T in $signedIntegers
int any($T x) { return x < 0; }
int all($T x) { return x < 0; }

@for T in $signedIntegers * $vectors
int any($T x) { return ($join(T, |, x.s#)) < 0; }
int all($T x) { return ($join(T, &, x.s#)) < 0; }

@for T in $narrow $words
@componentwise
$T bitselect($T a, $T b, $T mask) { return __clc_bfi_int((uint)mask, (uint)b, (uint)a); }

@for T in $longs
@componentwise
$T bitselect($T a, $T b, $T mask) { return a & ~mask | b & mask; }

@for T in $reals * $widths
$T bitselect($T a, $T b, $T mask) { return as_$T(bitselect(as_$U(a), as_$U(b), as_$U(mask))); }

@for T in $numbers * $widths
$T select($T a, $T b, $I choice) { return choice ? b : a; }
$T select($T a, $T b, $U choice) { return choice ? b : a; }

// The component that the low bits of `index` name.
@for T in $numbers
$T __component($T x, uint index) { return x; }

@for T in $numbers * 2 4 8 16
$scalar(T) __component($T x, uint index) {
    return __component(index & $count(T) / 2 ? x.hi : x.lo, index);
}

@for T in $numbers, M in 2 4 8 16, N in 2 4 8 16
@needs 1.1
$T$N shuffle($T$M x, $U$N mask) { return ($T$N)($lanes(N, __component(x, (uint)mask.s#))); }
$T$N shuffle2($T$M x, $T$M y, $U$N mask) {
    return ($T$N)($lanes(N, __component((uint)mask.s# & $M ? y : x, (uint)mask.s#)));
}
