#include "check.h"

int classify(int x) {
    int score = 0;
    switch (x) {
    case -1: score += 1;
    default: score += 10;
    case 2: score += 100; break;
    case 3: case 4: return -x;
    case 10 ... 12: { score = 7; }
    }
    return score;
}

TEST(switches) {
    int id = get_local_id(0);
    CHECK(classify(id - 1) == (id == 0 ? 111 : id == 3 ? 100 : id == 4 || id == 5 ? 1 - id : id > 10 && id < 14 ? 7 : 110));
    int hit = 0;
    switch (V(long, 1L << 32) * (id % 3)) {
    case 0: hit = 1; break;
    case 1L << 32: hit = 2; break;
    }
    CHECK(hit == (id % 3 + 1) % 3);
    switch (V(uchar, 255)) { case -1: hit = 5; break; case 255: hit = 6; }
    CHECK(hit == 6);
}

TEST(a_switch_can_enter_a_loop) {
    int count = get_local_id(0) + 1, steps = 0, turns = (count + 2) / 3;
    switch (count % 3) {
    case 0: do { steps++;
    case 2:      steps++;
    case 1:      steps++;
            } while (--turns);
    }
    CHECK(steps == count);
}

TEST(loops) {
    int id = get_local_id(0), odd_sum = 0, turns = 0;
    for (int i = 0;; i++) {
        if (i >= 2 * id) break;
        switch (i % 2) { case 0: continue; }
        odd_sum += i;
    }
    CHECK(odd_sum == id * id);
    do { if (++turns < id) continue; break; } while (turns < 5);
    CHECK(turns == clamp(id, 1, 5));
    int total = 0;
#pragma unroll 4
    for (int i = 0, j = id; i < j; i++, j--) total++;
    CHECK(total == (id + 1) / 2);
}

TEST(gotos) {
    int id = get_local_id(0), left = id, twos = 0, ones = 0;
    if (id % 2) goto second;
first:
    if (!left) goto done;
    left--, twos += 2;
second:
    left--, ones++;
    goto first;
    int skipped;
done:
    skipped = 1;
    CHECK(twos == id / 2 * 2 && ones == (id + 1) / 2 && skipped);
}

int note(int *log, int digit, int result) { *log = *log * 10 + digit; return result; }

TEST(only_needed_operands_are_evaluated) {
    int log = 0, odd = get_local_id(0) % 2;
    int value = note(&log, 1, odd) && note(&log, 2, 8) || note(&log, 3, 0);
    CHECK(value == odd && log == (odd ? 12 : 13));
    log = 0;
    odd ? (void)note(&log, 4, 0) : (void)note(&log, 5, 0);
    CHECK(log == 5 - odd && (note(&log, 6, odd * 3) ?: 7) == (odd ? 3 : 7) && log == 56 - 10 * odd);
    global int *maybe = odd ? memory : 0;
    CHECK((maybe && *maybe == 0) == odd);
}

typedef int Name;

TEST(scopes) {
    Name outer = 1;
    {
        float Name = 2.5f, outer = Name * 2;
        CHECK(outer == 5);
        struct Shape { char c; };
        { struct Shape { long l; }; CHECK(sizeof(struct Shape) == 8); }
        CHECK(sizeof(struct Shape) == 1);
    }
    for (int outer = 5; outer < 6; outer++) { int outer = 9; CHECK(outer == 9); }
    CHECK(outer == 1 && ({ __typeof__(outer) twice = outer * 2; twice + 1; }) == 3);
}
