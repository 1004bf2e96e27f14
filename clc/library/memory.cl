// Vector loads and stores, and copies between global and local memory (OpenCL 1.2, sections
// 6.12.7 and 6.12.10). Accesses go by component; the optimiser joins neighbouring ones.

@for N in $vectors, T in $numbers, P in $spaces
$T$N vload$N(uint offset, const $P $T *p) {
    p += offset * $N;
    return ($T$N)($lanes(N, p[0x#]));
}

@for N in $vectors, T in $numbers, P in $writable
void vstore$N($T$N data, uint offset, $P $T *p) {
    p += offset * $N;
    $lanes(N, p[0x#] = data.s#);
}

@for A in - a, P in $spaces
float vload$A_half(uint offset, const $P half *p) {
    return __clc_flt16_to_flt32((uint)((const $P ushort *)p)[offset]);
}

// The aligned forms step over a three-component vector as if it had four.
@for N in $vectors, P in $spaces
float$N vload_half$N(uint offset, const $P half *p) {
    const $P half *first = (const $P half *)((const $P ushort *)p + offset * $N);
    return (float$N)($lanes(N, vload_half(0x#u, first)));
}
float$N vloada_half$N(uint offset, const $P half *p) {
    return vload_half$N(0u, (const $P half *)((const $P ushort$N *)p + offset));
}

@for A in - a, R in $roundings, T in $reals, P in $writable
void vstore$A_half$R($T data, uint offset, $P half *p) {
    (($P ushort *)p)[offset] = __to_half$R(data);
}

@for N in $vectors, R in $roundings, T in $reals, P in $writable
void vstore_half$N$R($T$N data, uint offset, $P half *p) {
    vstore$N((ushort$N)($lanes(N, __to_half$R(data.s#))), offset, ($P ushort *)p);
}
void vstorea_half$N$R($T$N data, uint offset, $P half *p) {
    vstore_half$N$R(data, 0u, ($P half *)(($P ushort$N *)p + offset));
}

// The card has no copy engine: the work-items share a copy out, and waiting for it is a barrier.

uint __flat_local_id(void) {
    uint row = mad24(__clc_local_id(2), __clc_local_size(1), __clc_local_id(1));
    return mad24(row, __clc_local_size(0), __clc_local_id(0));
}
uint __flat_local_size(void) {
    return mul24(mul24(__clc_local_size(0), __clc_local_size(1)), __clc_local_size(2));
}

// Three-component vectors are copied with their padding.
@for T in $numbers * - 2 4 8 16, D in local global, S in local global
void __copy($D $T *to, uint to_stride, const $S $T *from, uint from_stride, uint count) {
    for (uint i = __flat_local_id(); i < count; i += __flat_local_size())
        to[i * to_stride] = from[i * from_stride];
}

@for T in $numbers, D in local global, S in local global
void __copy($D $T3 *to, uint to_stride, const $S $T3 *from, uint from_stride,
            uint count) {
    __copy(($D $T4 *)to, to_stride, (const $S $T4 *)from, from_stride, count);
}

@for T in $numbers * $widths
event_t async_work_group_copy(local $T *to, const global $T *from, uint count, event_t event) {
    __copy(to, 1u, from, 1u, count);
    return event;
}
event_t async_work_group_copy(global $T *to, const local $T *from, uint count, event_t event) {
    __copy(to, 1u, from, 1u, count);
    return event;
}
void prefetch(const global $T *p, uint count) {}

@for T in $numbers * $widths
@needs 1.1
event_t async_work_group_strided_copy(local $T *to, const global $T *from, uint count,
                                      uint stride, event_t event) {
    __copy(to, 1u, from, stride, count);
    return event;
}
event_t async_work_group_strided_copy(global $T *to, const local $T *from, uint count,
                                      uint stride, event_t event) {
    __copy(to, stride, from, 1u, count);
    return event;
}

// The flags are CLK_LOCAL_MEM_FENCE and CLK_GLOBAL_MEM_FENCE.
void wait_group_events(int count, event_t *events) { __clc_barrier(3u); }
