// An exclusive prefix sum: each number becomes the sum of all before it.
//
// Every block is scanned alone, then the blocks' totals are, and then each block adds the total of
// those before it.

#define GROUP 128
#define BLOCK (2 * GROUP)

// Blelloch's scan: sums go up a tree, and prefixes come back down. It does little work, but its
// strides are powers of two, so its accesses pile up in a few LDS banks. Returns the total.
uint scan_tree(local uint *tree)
{
    uint me = get_local_id(0);
    for (uint stride = 1; stride < BLOCK; stride *= 2) {
        uint right = (me + 1) * 2 * stride - 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (right < BLOCK)
            tree[right] += tree[right - stride];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint total = tree[BLOCK - 1];
    for (uint stride = BLOCK / 2; stride > 0; stride /= 2) {
        uint right = (me + 1) * 2 * stride - 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (right < BLOCK) {
            uint prefix = stride == BLOCK / 2 ? 0 : tree[right];
            tree[right] = prefix + tree[right - stride];
            tree[right - stride] = prefix;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return total;
}

// Scans the block at `start`, counting on from `before`, and returns the block's total.
uint scan_block(global const uint *from, global uint *to, uint start, uint count, uint before,
                local uint *tree)
{
    for (uint part = 0; part < BLOCK; part += GROUP) {
        uint i = part + get_local_id(0);
        tree[i] = start + i < count ? from[start + i] : 0;
    }
    uint total = scan_tree(tree);
    for (uint part = 0; part < BLOCK; part += GROUP) {
        uint i = part + get_local_id(0);
        if (start + i < count)
            to[start + i] = before + tree[i];
    }
    return total;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void scan_blocks(global const uint *restrict values, global uint *restrict prefixes,
                 global uint *restrict totals, uint count)
{
    local uint tree[BLOCK];
    uint total = scan_block(values, prefixes, get_group_id(0) * BLOCK, count, 0, tree);
    if (get_local_id(0) == 0)
        totals[get_group_id(0)] = total;
}

// One work-group does this alone.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void scan_totals(global uint *totals, uint blocks)
{
    local uint tree[BLOCK];
    uint before = 0;
    for (uint start = 0; start < blocks; start += BLOCK)
        before += scan_block(totals, totals, start, blocks, before, tree);
}

kernel void add_totals(global const uint *restrict totals, global uint *restrict prefixes, uint count)
{
    uint i = get_global_id(0);
    if (i < count)
        prefixes[i] += totals[i / BLOCK];
}
