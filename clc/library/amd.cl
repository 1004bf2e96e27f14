// The functions of cl_amd_media_ops and cl_amd_popcnt.

uint amd_pack(float4 x) {
    uint4 bytes = convert_uint4(x) & 0xff;
    return bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24;
}
uint amd_sad4(uint4 a, uint4 b, uint sum) {
    return amd_sad(a.w, b.w, amd_sad(a.z, b.z, amd_sad(a.y, b.y, amd_sad(a.x, b.x, sum))));
}

@for B in 0 1 2 3
@componentwise
float amd_unpack$B(uint x) { return __clc_ubyte$B_flt(x); }

@componentwise
uint amd_bitalign(uint high, uint low, uint bits) { return __clc_bit_align_int(high, low, bits); }
uint amd_bytealign(uint high, uint low, uint n) { return __clc_byte_align_int(high, low, n); }
uint amd_lerp(uint a, uint b, uint round_up) { return __clc_lerp_uint(a, b, round_up); }
uint amd_sad(uint a, uint b, uint sum) { return __clc_sad_accum_uint(a, b, sum); }
uint amd_sadhi(uint a, uint b, uint sum) { return __clc_sad_accum_hi_uint(a, b, sum); }

@for T in $integers
@componentwise
$T popcnt($T x) { return __bit_count(x); }
