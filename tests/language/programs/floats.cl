#include "check.h"

TEST(comparisons) {
    float nan = V(float, NAN), negative_zero = -V(float, 0);
    CHECK(nan != nan && !(nan == nan) && !(nan < 1) && !(nan >= 1) && !(1 <= nan) && !nan == 0);
    CHECK(negative_zero == 0 && !negative_zero && as_uint(negative_zero) == 0x80000000);
    CHECK(as_uint(V(float, 0) - V(float, 0)) == 0 && as_uint(negative_zero - V(float, 0)) == 0x80000000);
    CHECK((negative_zero ? 1 : 2) == 2 && (nan && 1) && V(float, INFINITY) > FLT_MAX);
}

TEST(arithmetic) {
    float x = V(float, 1.5f);
    CHECK(x++ == 1.5f && x == 2.5f && --x == 1.5f && (x *= 3) == 4.5f && (x /= 0.25f) == 18);
    CHECK(V(float, 7) / 2 == 3.5f && 1 / V(float, -8) == -0.125f && V(float, 1) / V(float, 0) == INFINITY);
    CHECK(as_uint(1.0f / 3.0f) == 0x3eaaaaab && as_uint(0.1f) == 0x3dcccccd && 0x1.8p1f == 3e0f);
    CHECK(as_uint(FLT_MIN) == 0x00800000 && as_uint(FLT_EPSILON) == 0x34000000 && as_uint(M_PI_F) == 0x40490fdb);
    int i = V(int, 7);
    CHECK((i *= 0.5f) == 3);
}
