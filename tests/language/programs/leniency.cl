// What the specification refuses and vendors' compilers took.
#include "check.h"

const int without_a_space[] = { 4, 5 };
float step(float x) { return x + 1; }

TEST(ambiguous_calls_lose_nothing) {
    CHECK(clamp(V(float, 2.5f), 0, 255) == 2.5f && max(V(int, 1), 1.5f) == 1.5f && sizeof(sqrt(4)) == 4);
    CHECK(min(get_local_size(0), 100) == 64 && max(V(uchar, 200), 300) == 300 && pow(V(float, 2), 0) == 1);
}

TEST(a_program_may_reuse_a_built_in_name) {
    float length = length(V(float2, 0, 2));
    CHECK(step(length) == 3 && step(1.0f, 0.0f) == 0 && without_a_space[V(int, 1)] == 5);
}

TEST(scalars_of_any_rank_go_with_vectors) {
    uchar2 bytes = V(uchar2, 255, 1) + 1;
    float2 halves = V(float2, 1, 3) * 0.5;
    *&halves.y += 1;
    CHECK(SAME(bytes, (uchar2)(0, 2)) && SAME(halves, (float2)(0.5f, 2.5f)));
}
