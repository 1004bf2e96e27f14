#include "check.h"

#define OFFSET(type, member) ((size_t)&((type *)0)->member)

typedef struct { char tag; long wide; short last; } Padded;
typedef struct __attribute__((packed)) { char tag; int word; ushort pair[2]; float2 at; } Packed;
typedef struct { char a; char b __attribute__((aligned(8))); int c __attribute__((packed)); } Mixed;
typedef union { uint word; uchar bytes[4]; struct { short low, high; }; } Overlay;
typedef struct { int cells[100]; char odd[3]; } Big;
typedef struct { char letters[301]; } Text;
#pragma pack(push, 2)
typedef struct { char a; int b; } Squeezed;
#pragma pack(pop)

TEST(layout) {
    CHECK(sizeof(Padded) == 24 && OFFSET(Padded, last) == 16 && __alignof__(Padded) == 8);
    CHECK(sizeof(Packed) == 17 && OFFSET(Packed, at) == 9 && sizeof(Packed[3]) == 51);
    CHECK(sizeof(Mixed) == 16 && OFFSET(Mixed, b) == 8 && OFFSET(Mixed, c) == 9);
    CHECK(sizeof(Overlay) == 4 && OFFSET(Overlay, high) == 2 && sizeof(Squeezed) == 6);
    char aligned[3] __attribute__((aligned(64)));
    CHECK((size_t)aligned % 64 == 0);
}

TEST(packed_members_straddle_words) {
    global Packed *mine = (global Packed *)memory + get_local_id(0);
    *mine = (Packed){ -1, V(int, 0x12345678), { 0xfffe, 2 }, (float2)(1.5f, -2) };
    mine->pair[V(int, 0)] += 3;
    mine->at.y *= 2;
    Packed copy = *mine;
    CHECK(copy.tag == -1 && copy.word == 0x12345678 && copy.pair[0] == 1 && copy.pair[1] == 2 && copy.at.y == -4);
    CHECK(((global uchar *)mine)[1] == 0x78 && ((global uchar *)mine)[4] == 0x12);
}

TEST(unions) {
    Overlay o = { V(uint, 0x8899aabb) };
    o.bytes[V(int, 1)] = 0;
    CHECK(o.low == 0xbb && o.high == (short)0x8899 && o.word == 0x889900bb);
    CHECK((Overlay){ .high = 1 }.word == 0x10000);
}

Padded swapped(Padded p) { return (Padded){ p.last, -p.wide, p.tag }; }
Big doubled(Big big, int at) { big.cells[at] *= 2; big.odd[2]++; return big; }

TEST(structs_are_values) {
    Padded a = { 1, V(long, 2), 3 }, b, c;
    c = b = a;
    a = swapped(a);
    b.tag = 9;
    CHECK(a.tag == 3 && a.wide == -2 && a.last == 1 && c.tag == 1 && swapped(swapped(c)).last == 3);
    CHECK((get_local_id(0) % 2 ? a : b).tag == (get_local_id(0) % 2 ? 3 : 9) && (a, b).tag == 9);
    a = (Padded){ a.last, a.wide, a.tag };
    CHECK(a.tag == 1 && a.last == 3);
}

TEST(large_copies_and_fills) {
    int at = get_local_id(0);
    Big big = { .cells[99] = 7, .odd = "abc" };
    big.cells[at] = at;
    Big other = doubled(big, at);
    CHECK(other.cells[at] == 2 * at && big.cells[at] == at && other.cells[at + 1] == 0 && other.cells[99] == 7);
    CHECK(other.odd[2] == 'd' && big.odd[2] == 'c');
    Text text = { "hi" }, copy;
    text.letters[300] = at;
    copy = text;
    CHECK(copy.letters[1] == 'i' && copy.letters[at + 2] == 0 && copy.letters[300] == at);
}

TEST(initialisers) {
    int i = V(int, 1);
    int grid[][3] = { 1, 2, 3, { 4 }, [3][1] = 5, 6, 7 };
    CHECK(sizeof grid == 60 && grid[i][0] == 4 && grid[i][1] == 0 && grid[3][i + 1] == 6 && grid[4][i - 1] == 7);
    Padded list[2] = { [0] = { 1, 2, 3 }, [1].last = 4, [0] = { .wide = 5 } };
    CHECK(list[i - 1].tag == 0 && list[i - 1].wide == 5 && list[i - 1].last == 0 && list[i].last == 4);
    struct { Padded inner; float2 at[2]; char name[2][3]; } outer = { list[1], { { 1, 2 }, 4 }, "ab", { "c" } };
    CHECK(outer.inner.last == 4 && outer.at[i].y == 4 && outer.name[0][i] == 'b' && outer.name[i][1] == 0);
    int *literal = (int[]){ 10, 20, 30 };
    literal[i]++;
    CHECK(literal[1] == 21 && (int){ 8 } == 8);
}

TEST(private_tables) {
    int id = get_local_id(0);
    const Padded read[] = { { 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 9 } };
    Padded row = read[id % 3];
    CHECK(row.wide == id % 3 * 3 + 2 && read[id % 3].last == row.tag + 2 && (read + 1)->tag == 4);
    for (int turn = 0; turn < 2; turn++) {
        int written[20] = { 1, 2 }, pointed[20] = { 3, 4 }, *to = &pointed[1];
        CHECK(written[id % 2]++ == id % 2 + 1 && ++*to == 5 && pointed[id % 2] == 3 + id % 2 * 2);
    }
}

typedef struct Node { int value; constant struct Node *next; } Node;
constant Node ring[3] = { { 1, &ring[2] }, { 2, ring }, { 3, ring + 1 } };
constant char *constant words[] = { "zero", "one" "two", &"three"[2] };
constant short primes[] = { 2, 3, 5, 7 };
constant short *constant last_prime = &primes[sizeof primes / sizeof *primes - 1];

TEST(constants_hold_addresses) {
    constant float weights[] = { 0.25f, 1 / 2.0f };
    constant Node *node = &ring[V(int, 0)];
    CHECK(node->next->value == 3 && node->next->next->value == 2 && node->next->next->next == node);
    CHECK(words[V(int, 1)][3] == 't' && words[V(int, 2)][0] == 'r' && words[0][4] == 0 && sizeof "abc" == 4);
    CHECK(*last_prime == 7 && last_prime[-V(int, 2)] == 3 && last_prime - primes == 3 && weights[V(int, 1)] == 0.5f);
}

void bump(int *counter) { ++*counter; }

TEST(pointers) {
    int a = 1, b = 2, *either = get_local_id(0) % 2 ? &a : &b, **twice = &either;
    bump(*twice);
    CHECK(a + b == 4 && *either == (get_local_id(0) % 2 ? 2 : 3));
    Padded row[4], *p = row + V(int, 3);
    CHECK(row - p == -3 && p > row && p-- == &3[row] && (char *)p - (char *)row == 48);
    local int tile[4][5];
    local int (*line)[5] = tile + V(int, 2), *none = 0;
    CHECK(&(*line)[1] - &tile[0][0] == 11 && !none && &tile[0][0] != 0 && &a != (void *)0 && memory);
    int cells[2] = { 0, 0 }, *cursor = cells;
    *cursor++ += 5;
    CHECK(cells[0] == 5 && cursor == cells + 1);
}
