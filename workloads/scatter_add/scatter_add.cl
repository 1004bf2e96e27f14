// Adds weights to random places of a table that is too large for the LDS.
//
// The atomics' results are not used, so no wavefront waits for one. The memory channels' atomic
// units set the pace.

kernel void scatter_add(global const uint *restrict places, global const uint *restrict weights,
                        global uint *restrict table, uint size)
{
    uint i = get_global_id(0);
    if (i < size)
        atomic_add(&table[places[i]], weights[i]);
}
