#include "check.h"

#define OVERLOAD __attribute__((overloadable))
int OVERLOAD kind(int x) { return 1; }
int OVERLOAD kind(float x) { return 2; }
int OVERLOAD kind(float2 x) { return 3; }
int OVERLOAD kind(global int *p) { return 4; }
int OVERLOAD kind(const global int *p) { return 5; }
int OVERLOAD kind(int *p) { return 6; }

typedef struct { int size; } Box;
Box OVERLOAD max(Box a, Box b) { return a.size > b.size ? a : b; }

TEST(overloads) {
    int own;
    CHECK(kind((char)1) == 1 && kind(1.0f) == 2 && kind((float2)1) == 3);
    CHECK(kind(memory) == 4 && kind((const global int *)memory) == 5 && kind(&own) == 6);
    CHECK(max((Box){ 2 }, (Box){ V(int, 3) }).size == 3 && max(V(int, 4), 1) == 4);
    CHECK(sizeof(abs((char)1)) == 1 && sizeof(min((short)1, (short)2)) == 2 && SAME(max(V(float2, 1, 5), 2), (float2)(2, 5)));
}

static char narrowed(int x);
float3 scaled(float3 v, short by) { v *= by; return v; }
int sum(const int row[3]) { return row[0] + row[1] + row[2]; }

TEST(arguments_convert_as_in_assignment) {
    float3 v = V(float3, 1, 2, 3);
    int row[] = { 1, V(int, 2), 3 };
    CHECK(narrowed(V(float, 384.5f)) == -128 && scaled(v, V(int, 65538)).z == 6 && v.z == 3 && sum(row) == 6);
}

static char narrowed(int x) { return x; }

kernel void fill(global int *report, global int *memory, int value) { memory[get_local_id(0)] = value; }

TEST(a_kernel_can_call_a_kernel) {
    fill(report, memory, get_local_id(0) + 1);
    barrier(CLK_GLOBAL_MEM_FENCE);
    CHECK(memory[63 - get_local_id(0)] == 64 - get_local_id(0) && __func__[2] == 'k');
}

TEST(compare_and_exchange) {
    volatile global int *mine = memory + get_local_id(0);
    CHECK(atomic_cmpxchg(mine, 1, 5) == 0 && *mine == 0 && atomic_cmpxchg(mine, 0, 7) == 0 && *mine == 7);
}
