// Counts how often each byte occurs.
//
// Atomics are far cheaper in the LDS than in global memory, so each work-group keeps its own
// counts there, and adds them to the result only once.

#define BINS 256

kernel void histogram(global const uchar4 *restrict values, global uint *restrict bins, uint count)
{
    local uint own[BINS];
    for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
        own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
        uchar4 bytes = values[i];
        atomic_inc(&own[bytes.x]);
        atomic_inc(&own[bytes.y]);
        atomic_inc(&own[bytes.z]);
        atomic_inc(&own[bytes.w]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
        atomic_add(&bins[bin], own[bin]);
}
