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
