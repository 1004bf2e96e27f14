#include "check.h"

constant int4 folded = (int4)(1, (int2)(2, 3), 4).wzyx * 2 + ((int4)(1, 2, 3, 4) > 2);

TEST(literals_and_swizzles) {
    int8 v = V(int8, 0, (int3)(1, 2, 3), (int2)4, 6, 7);
    CHECK(SAME(v.even, (int4)(0, 2, 4, 6)) && SAME(v.odd.hi, (int2)(4, 7)) && v.lo.hi.y == 3 && v.S7 == 7);
    CHECK(SAME(v.s7700, (int4)(7, 7, 0, 0)) && (int2)(8, 9).y == 9 && SAME(folded, (int4)(8, 6, 3, 1)));
    v.hi.wx = v.s12;
    v.odd.lo += 10;
    CHECK(SAME(v, (int8)(0, 11, 2, 13, 2, 4, 6, 1)));
    v.s01 = v.s10;
    CHECK(v.s0 == 11 && v.s1 == 0);
    int3 three = V(int3, 1, 2, 3);
    three.hi = (int2)(9, 99);
    CHECK(SAME(three, (int3)(1, 2, 9)) && three.hi.x == 9 && sizeof three == 16 && sizeof(char3) == 4);
    float4 braced = { 1, 2, 3, 4 };
    CHECK(braced.z == 3 && SAME((int2)(bool)V(int, 5), -1));
    int calls = 0;
    int4 splat = (int4)(++calls);
    CHECK(calls == 1 && splat.w == 1);
}

TEST(narrow_lanes_wrap) {
    CHECK(SAME(V(char2, 127, -128) + V(char2, 1, -1), (char2)(-128, 127)) && SAME(-V(uchar2, 1, 0), (uchar2)(255, 0)));
    CHECK(SAME(V(short2, -300, 300) * V(short2, 300, 300), (short2)(-24464, 24464)) && SAME(~V(ushort2, 0, 1), (ushort2)(65535, 65534)));
    CHECK(SAME(V(uchar2, 129, 129) << V(uchar2, 1, 9), (uchar2)2) && SAME(V(char2, -64, 64) >> 10, (char2)(-16, 16)));
    CHECK(SAME(V(char2, -7, 7) / V(char2, 2, -2), (char2)-3) && SAME(V(uchar2, 250, 7) % (uchar)4, (uchar2)(2, 3)));
    uchar4 bytes = V(uchar4, 255, 0, 1, 2);
    CHECK(SAME(bytes++, (uchar4)(255, 0, 1, 2)) && SAME(bytes, (uchar4)(0, 1, 2, 3)));
}

TEST(truth_is_all_ones) {
    CHECK(SAME(V(uchar2, 200, 1) > (uchar)100, (char2)(-1, 0)) && SAME(V(float2, NAN, 1) != 1, (int2)(-1, 0)));
    CHECK(SAME(V(ulong2, 1, 1L << 32) == 1, (long2)(-1, 0)) && SAME(!V(short2, 0, 256), (short2)(-1, 0)));
    CHECK(SAME(V(int4, 0, 0, 2, 2) && V(int4, 0, 4, 0, 4), (int4)(0, 0, 0, -1)) && SAME(V(float2, 0, 0.5f) || (float2)0, (int2)(0, -1)));
    CHECK(SAME(V(int4, 1, -1, 0, INT_MIN) ? V(float4, 1, 2, 3, 4) : 9.0f, (float4)(9, 2, 9, 4)));
    CHECK(SAME(V(uchar2, 128, 127) ? (uchar2)1 : (uchar2)2, (uchar2)(1, 2)) && SAME(V(long2, -1L << 32, 1L << 31) ? 5L : 6L, (long2)(5, 6)));
    CHECK(SAME(V(int, 0) ? (int2)1 : (int2)(2, 3), (int2)(2, 3)));
}

TEST(reinterpretation) {
    CHECK(as_uint(V(char4, 1, -2, 3, -4)) == 0xfc03fe01 && SAME(as_short2(V(uint, 0x8001ffff)), (short2)(-1, -32767)));
    CHECK(as_ulong(V(short4, -1, 2, -3, 4)) == 0x0004fffd0002ffff && SAME(as_uchar2(V(short, -2)), (uchar2)(254, 255)));
    CHECK(as_char(V(uchar, 200)) == -56 && as_ushort(V(char2, -1, 1)) == 511 && as_float(V(int, 0x3fc00000)) == 1.5f);
    CHECK(SAME(as_int3(V(uint4, 1, 2, 3, 4)), (int3)(1, 2, 3)) && as_uchar16(V(long2, 0, 0x1200)).s9 == 0x12);
}

TEST(subscripts) {
    long4 v = V(long4, 1, 2, 3L << 40, 4);
    int at = get_local_id(0) % 4;
    v[at] += 10;
    CHECK(v[at] == (at == 2 ? (3L << 40) + 10 : at + 11) && v.x + v.y + v.z + v.w == (3L << 40) + 17);
}

TEST(lanes_in_memory_leave_their_neighbours_alone) {
    global char4 *mine = (global char4 *)memory + 2 * get_local_id(0);
    mine[0] = mine[1] = V(char4, 1, 2, 3, 4);
    mine[0].wy = (char2)(-9, -8);
    mine[0].z++;
    CHECK(SAME(mine[0], (char4)(1, -8, 4, -9)) && SAME(mine[1].wzx, (char3)(4, 3, 1)));
    local short4 shared;
    if (get_local_id(0) < 4) shared[get_local_id(0)] = 5 - (int)get_local_id(0) * 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(SAME(shared, (short4)(5, 2, -1, -4)));
}
