#include "check.h"

constant double third = 1.0 / 3;

TEST(arithmetic) {
    CHECK(sizeof(1.0) == 8 && sizeof(1.0f + 1L) == 4 && as_ulong(third) == 0x3fd5555555555555);
    CHECK(V(double, 1) / V(double, 3) == third && V(double, 0x1p52) + 1 - 0x1p52 == 1);
    CHECK(V(double, 3) * V(double, 4) - V(double, 5) == 7 && V(double, 5) - V(double, 3) * V(double, 4) == -7);
    CHECK(as_ulong(-V(double, 0)) == 1UL << 63 && !V(double, -0.0) && V(double, DBL_MIN) > 0 && (bool)V(double, 0x1p-1000));
    CHECK(SAME(V(double2, 1, 5) < V(double2, 2, 2), (long2)(-1, 0)));
}

TEST(conversions) {
    CHECK((double)V(float, 0.1f) == 0x1.99999ap-4 && (float)V(double, 0.1) == 0.1f);
    CHECK((double)V(int, 16777217) == 16777217.0 && (double)V(uint, -1) == 4294967295.0 && (double)V(char, -3) == -3);
    CHECK((double)V(long, -(1L << 53) - 2) == -0x1p53 - 2 && (long)V(double, -1e15 - 0.5) == -1000000000000000);
    CHECK((int)V(double, -2147483647.9) == -INT_MAX && (uint)V(double, 4294967295.5) == UINT_MAX && (uchar)V(double, 200.9) == 200);
}

TEST(separate_statements_round_separately) {
    double x = V(double, 1 + 0x1p-30), square = x * x;
    CHECK(square - (1 + 0x1p-29) == 0);
}

#pragma OPENCL FP_CONTRACT OFF

TEST(contraction_can_be_turned_off) {
    double x = V(double, 1 + 0x1p-30);
    CHECK(x * x - (1 + 0x1p-29) == 0);
}
