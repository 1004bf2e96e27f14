// Sorts 32-bit keys, four bits at a time from the lowest.
//
// A pass counts the digits in each block of keys, scans the counts to learn where each block's keys
// with each digit go, and moves them there. A block is sorted in the LDS first, so that its writes
// leave in runs.

#define GROUP 128
#define OWN 4
#define BLOCK (GROUP * OWN)
#define BITS 4
#define DIGITS (1 << BITS)
#define DIGIT(key) ((key) >> shift & (DIGITS - 1))

// The sum of `value` over the work-items before this one, and over all of them.
uint2 group_scan(uint value, local uint *sums)
{
    uint me = get_local_id(0), sum = value;
    // Zeros in the lower half spare the loop a branch.
    sums[me] = 0;
    for (uint distance = 1; distance < GROUP; distance *= 2) {
        sums[GROUP + me] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += sums[GROUP + me - distance];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    sums[GROUP + me] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    return (uint2)(sum - value, sums[2 * GROUP - 1]);
}

// `places` has a row for each digit and a column for each block.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void count_digits(global const uint *restrict keys, global uint *restrict places,
                  uint count, uint shift)
{
    local uint counts[DIGITS];
    uint me = get_local_id(0), block = get_group_id(0);
    if (me < DIGITS)
        counts[me] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = block * BLOCK + me; i < min((block + 1) * BLOCK, count); i += GROUP)
        atomic_inc(&counts[DIGIT(keys[i])]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < DIGITS)
        places[me * get_num_groups(0) + block] = counts[me];
}

// One work-group does this alone, with a strip of the table for each work-item.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void scan_counts(global uint *places, uint entries)
{
    local uint sums[2 * GROUP];
    uint strip = (entries + GROUP - 1) / GROUP;
    uint first = get_local_id(0) * strip, end = min(first + strip, entries);
    uint sum = 0;
    for (uint i = first; i < end; i++)
        sum += places[i];
    uint place = group_scan(sum, sums).x;
    for (uint i = first; i < end; i++) {
        uint here = places[i];
        places[i] = place;
        place += here;
    }
}

// Moves the keys that have `bit` clear to the front, and keeps their order otherwise.
void split(local uint *block, uint bit, local uint *sums)
{
    uint first = get_local_id(0) * OWN;
    uint own[OWN], clear = 0;
    for (uint k = 0; k < OWN; k++) {
        own[k] = block[first + k];
        clear += ~own[k] >> bit & 1;
    }
    uint2 scanned = group_scan(clear, sums);
    uint front = scanned.x, back = scanned.y + first - scanned.x;
    for (uint k = 0; k < OWN; k++)
        block[own[k] >> bit & 1 ? back++ : front++] = own[k];
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void move_keys(global const uint *restrict keys, global const uint *restrict places,
               global uint *restrict moved, uint count, uint shift)
{
    local uint block[BLOCK], sums[2 * GROUP], offsets[DIGITS];
    uint me = get_local_id(0), start = get_group_id(0) * BLOCK;
    uint length = min(count - start, (uint)BLOCK);

    // The last block's padding sorts to its end, and is never written.
    for (uint i = me; i < BLOCK; i += GROUP)
        block[i] = i < length ? keys[start + i] : UINT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bit = 0; bit < BITS; bit++)
        split(block, shift + bit, sums);

    // The first key with each digit works out how far that digit's keys move.
    for (uint i = me; i < length; i += GROUP) {
        uint digit = DIGIT(block[i]);
        if (i == 0 || digit != DIGIT(block[i - 1]))
            offsets[digit] = places[digit * get_num_groups(0) + get_group_id(0)] - i;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = me; i < length; i += GROUP)
        moved[offsets[DIGIT(block[i])] + i] = block[i];
}
