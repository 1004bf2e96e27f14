// Adds up an array, modulo 2^32.
//
// Each work-item first sums a share of it alone, which keeps the memory busy. Its work-group then
// halves the partial sums in the LDS until one is left. A second launch adds up the groups' sums.

#define GROUP 128

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void reduce(global const uint *restrict values, global uint *restrict sums, uint count)
{
    local uint partial[GROUP];
    uint me = get_local_id(0);

    uint sum = 0;
    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        sum += values[i];
    partial[me] = sum;

    for (uint active = GROUP / 2; active > 0; active /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < active)
            partial[me] += partial[me + active];
    }
    if (me == 0)
        sums[get_group_id(0)] = partial[0];
}
