// Atomic functions: the atomic_ ones of OpenCL 1.1 (1.2, section 6.12.11), and the atom_ ones of
// the 32-bit and 64-bit atomics extensions.

@let updates = add sub xchg min max and or xor

@for F in $updates, T in $words, P in global local
$T atom_$F(volatile $P $T *p, $T value) { return __clc_atomic_$F(p, value); }

@for F in $updates, T in $words, P in global local
@needs 1.1
$T atomic_$F(volatile $P $T *p, $T value) { return __clc_atomic_$F(p, value); }

@for F in $updates, T in $longs, P in global local
@needs 64-bit atomics
$T atom_$F(volatile $P $T *p, $T value) { return __clc_atomic_$F(p, value); }

@for T in $words, P in global local
$T atom_inc(volatile $P $T *p) { return atom_add(p, ($T)1); }
$T atom_dec(volatile $P $T *p) { return atom_sub(p, ($T)1); }
$T atom_cmpxchg(volatile $P $T *p, $T old, $T value) { return __clc_atomic_cmpxchg(p, old, value); }

@for T in $longs, P in global local
@needs 64-bit atomics
$T atom_inc(volatile $P $T *p) { return atom_add(p, ($T)1); }
$T atom_dec(volatile $P $T *p) { return atom_sub(p, ($T)1); }
$T atom_cmpxchg(volatile $P $T *p, $T old, $T value) { return __clc_atomic_cmpxchg(p, old, value); }

@for T in $words, P in global local
@needs 1.1
$T atomic_inc(volatile $P $T *p) { return atom_inc(p); }
$T atomic_dec(volatile $P $T *p) { return atom_dec(p); }
$T atomic_cmpxchg(volatile $P $T *p, $T old, $T value) { return atom_cmpxchg(p, old, value); }

@for P in global local
@needs 1.1
float atomic_xchg(volatile $P float *p, float value) {
    return as_float(atom_xchg((volatile $P uint *)p, as_uint(value)));
}
