// The STREAM benchmark's triad: two reads and a write for one multiply-add.
//
// Nothing is used twice, so it runs at whatever bandwidth the DRAM sustains.

kernel void triad(global const float4 *restrict a, global const float4 *restrict b,
                  global float4 *restrict sum, uint size, float factor)
{
    uint i = get_global_id(0);
    if (i < size)
        sum[i] = a[i] + factor * b[i];
}
