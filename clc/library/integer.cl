// Integer functions (OpenCL 1.2, section 6.12.3).

@for F in min max, T in char short int
@componentwise
$T $F($T x, $T y) { return __clc_$F_int((int)x, (int)y); }
$U $F($U x, $U y) { return __clc_$F_uint((uint)x, (uint)y); }

@for T in $longs
@componentwise
$T min($T x, $T y) { return y < x ? y : x; }
$T max($T x, $T y) { return x < y ? y : x; }

@for T in $integers
@needs 1.1
@componentwise
$T clamp($T x, $T low, $T high) { return min(max(x, low), high); }

@for T in $integers * $vectors
@needs 1.1
$T clamp($T x, $scalar(T) low, $scalar(T) high) { return clamp(x, ($T)low, ($T)high); }

@for T in char short int
@componentwise
$U abs($T x) { return __clc_max_int((int)x, (int)-(uint)x); }

@componentwise
ulong abs(long x) { return x < 0 ? -(ulong)x : (ulong)x; }

@for T in $unsignedIntegers * $widths
$T abs($T x) { return x; }

@for T in $integers
@componentwise
$U abs_diff($T x, $T y) { return x > y ? ($U)x - ($U)y : ($U)y - ($U)x; }
$T hadd($T x, $T y) { return (x & y) + ((x ^ y) >> 1); }
$T rhadd($T x, $T y) { return (x | y) - ((x ^ y) >> 1); }
$T mad_hi($T a, $T b, $T c) { return ($U)mul_hi(a, b) + ($U)c; }

// An int holds the exact result for these, or a uint for the largest ushort products.
@for T in $narrow
@componentwise
$T add_sat($T x, $T y) { return convert_$T_sat(x + y); }
$T sub_sat($T x, $T y) { return convert_$T_sat(x - y); }
$T mul_hi($T x, $T y) { return (uint)x * (uint)y >> $bits(T); }
$T clz($T x) { return clz((uint)($U)x) - (32 - $bits(T)); }
$T rotate($T x, $T count) {
    uint bits = ($U)x, left = count & $bits(T) - 1;
    return bits << left | bits >> $bits(T) - left;
}

@for T in char uchar short
@componentwise
$T mad_sat($T a, $T b, $T c) { return convert_$T_sat(a * b + c); }

@componentwise
ushort mad_sat(ushort a, ushort b, ushort c) { return convert_ushort_sat((uint)a * b + c); }
int mul_hi(int x, int y) { return __clc_mulhi_int(x, y); }
uint mul_hi(uint x, uint y) { return __clc_mulhi_uint(x, y); }
ulong mul_hi(ulong x, ulong y) {
    uint2 a = as_uint2(x), b = as_uint2(y);
    ulong inner = __full_product(a.y, b.x) + mul_hi(a.x, b.x);
    ulong outer = __full_product(a.x, b.y) + (uint)inner;
    return __full_product(a.y, b.y) + (inner >> 32) + (outer >> 32);
}
long mul_hi(long x, long y) { return mul_hi((ulong)x, (ulong)y) - (x >> 63 & y) - (y >> 63 & x); }

ulong __full_product(uint x, uint y) { return upsample(mul_hi(x, y), x * y); }

// A signed result has overflowed if its sign is impossible, and then the first operand's is right.
@for T in int long
@componentwise
$T add_sat($T x, $T y) {
    $T sum = ($U)x + ($U)y;
    return ((sum ^ x) & (sum ^ y)) < 0 ? x >> $bits(T) - 1 ^ $max(T) : sum;
}
$T sub_sat($T x, $T y) {
    $T difference = ($U)x - ($U)y;
    return ((x ^ y) & (difference ^ x)) < 0 ? x >> $bits(T) - 1 ^ $max(T) : difference;
}
$T mad_sat($T a, $T b, $T c) {
    $U low = ($U)a * ($U)b + ($U)c;
    $T high = mul_hi(a, b) + (c >> $bits(T) - 1) + (low < ($U)c);
    return high == ($T)low >> $bits(T) - 1 ? ($T)low : high >> $bits(T) - 1 ^ $max(T);
}

@for T in uint ulong
@componentwise
$T add_sat($T x, $T y) { return x + min(y, ~x); }
$T sub_sat($T x, $T y) { return x - min(x, y); }
$T mad_sat($T a, $T b, $T c) {
    $T sum = add_sat(a * b, c);
    return mul_hi(a, b) != 0 ? $max(T) : sum;
}

@for T in $words
@componentwise
$T clz($T x) { return __clc_min_uint(__clc_ffbh_uint((uint)x), 32u); }
$T rotate($T x, $T count) { return __clc_bit_align_int((uint)x, (uint)x, -(uint)count); }

@for T in $longs
@componentwise
$T clz($T x) {
    uint2 words = as_uint2(x), zeros = clz(words);
    return words.y == 0 ? zeros.x + 32 : zeros.y;
}
$T rotate($T x, $T count) { return (ulong)x << count | (ulong)x >> -(ulong)count; }

@for T in $narrow $words
uint __bit_count($T x) { return __clc_bcnt_int((uint)($U)x); }

@for T in $longs
uint __bit_count($T x) { return __bit_count((uint)x) + __bit_count((uint)(x >> 32)); }

@for T in $integers
@needs 1.2
@componentwise
$T popcount($T x) { return __bit_count(x); }

@componentwise
short upsample(char high, uchar low) { return (uint)high << 8 | low; }
ushort upsample(uchar high, uchar low) { return (uint)high << 8 | low; }
int upsample(short high, ushort low) { return (uint)high << 16 | low; }
uint upsample(ushort high, ushort low) { return (uint)high << 16 | low; }
long upsample(int high, uint low) { return as_long((uint2)(low, (uint)high)); }
ulong upsample(uint high, uint low) { return as_ulong((uint2)(low, high)); }

// Evergreen's 24-bit multiplier is unsigned, so signed operands take the full one.
@componentwise
uint mul24(uint x, uint y) { return __clc_mul_uint24(x, y); }
uint mad24(uint x, uint y, uint z) { return __clc_muladd_uint24(x, y, z); }
int mul24(int x, int y) { return (uint)x * (uint)y; }
int mad24(int x, int y, int z) { return (uint)x * (uint)y + (uint)z; }
