// The lists that generic definitions range over. docs/builtins.md explains the notation.

@let narrow = char uchar short ushort
@let words = int uint
@let longs = long ulong
@let signedIntegers = char short int long
@let unsignedIntegers = uchar ushort uint ulong
@let integers = $narrow $words $longs
@let reals = float double
@let numbers = $integers $reals

@let vectors = 2 3 4 8 16
@let widths = - $vectors

@let writable = private global local
@let spaces = $writable constant

@let roundings = - _rte _rtz _rtp _rtn

// The integers as wide as the type T.
@let I = $signed(T)
@let U = $unsigned(T)

// Facts about the floating-point type T, and constants in its precision.
@let fractionBits = $either(T, 23, 52)
@let bias = $either(T, 127, 1023)
@let signBit = $either(T, 0x80000000u, 0x8000000000000000ul)
@let leastNormal = $either(T, 0x1p-126f, 0x1p-1022)
@let infinity = $either(T, as_float(0x7f800000), as_double(0x7ff0000000000000))
@let nan = $either(T, as_float(0x7fc00000), as_double(0x7ff8000000000000))
@let pi = $real(T, 3.141592653589793)
@let halfPi = $real(T, 1.5707963267948966)
@let lnTwo = $real(T, 0.6931471805599453)
@let inverseLnTwo = $real(T, 1.4426950408889634)

// The high part is short enough for its product with any exponent to be exact.
@let lnTwoHigh = $either(T, 0x1.62e4p-1f, 0x1.62e42fefa38p-1)
@let lnTwoLow = $either(T, 0x1.7f7d1cp-20f, 0x1.ef35793c7673p-45)

// Adding this rounds a small number to a whole one, which then fills the sum's low bits.
@let shifter = $either(T, 0x1.8p23f, 0x1.8p52)
